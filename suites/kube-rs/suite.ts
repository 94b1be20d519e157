import { join } from 'node:path';
import { operatorSuite } from '../support/operator.ts';
import { CACHE, must } from '../support/programs.ts';

export const kubeRs = operatorSuite(async () => {
  const target = join(CACHE, 'kube-rs');
  await must(['cargo', 'build', '--quiet', `--target-dir=${target}`], { cwd: import.meta.dirname });
  return [join(target, 'debug/operator')];
});
