import { join } from 'node:path';
import { operatorSuite } from '../support/operator.ts';
import { cached, must } from '../support/programs.ts';

export const kopf = operatorSuite(async () => {
  const source = import.meta.dirname;
  const built = await cached(source, 'requirements.txt', async (folder) => {
    await must(['python3', '-m', 'venv', folder]);
    await must([join(folder, 'bin/pip'), 'install', '--no-compile', '--requirement', join(source, 'requirements.txt')]);
  });
  // Without a POD_ID, kopf asks DNS for the host's name.
  const python = ['env', 'POD_ID=widgets', `PYTHONPYCACHEPREFIX=${built}/compiled`, join(built, 'bin/python')];
  return [...python, '-m', 'kopf', 'run', '--standalone', '--namespace=default', join(source, 'widgets.py')];
});
