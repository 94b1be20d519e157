import { admissionChain } from '../admission/chain.ts';
import { PLUGINS } from '../admission/plugins.ts';
import type { Admission } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Options } from './options.ts';

export function buildAdmission({ admission: { enable, disable }, log }: Options, env: Environment): Admission {
  for (const name of enable) {
    if (disable.includes(name))
      throw new StartError(`the admission plugin ${quote(name)} is both enabled and disabled`);
    if (PLUGINS.some(({ plugin }) => plugin.name === name)) continue;
    if (name !== 'NodeRestriction') throw new StartError(`keelson has no admission plugin ${quote(name)}`);
    log.error('The admission plugin NodeRestriction is not built yet: it restricts nothing');
  }
  const enabled = PLUGINS.filter(
    ({ plugin: { name }, byDefault }) => (byDefault || enable.includes(name)) && !disable.includes(name),
  );
  return admissionChain(
    enabled.map(({ plugin }) => plugin),
    env,
  );
}
