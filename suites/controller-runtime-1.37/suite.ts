import { MODULE, PACKAGES } from '../controller-runtime/suite.ts';
import { runEnvtest } from '../support/envtest.ts';
import type { Suite } from '../support/suite.ts';

export const newestControllerRuntime: Suite = {
  floor: 1242,
  lacksReference: true,
  run: (server) => runEnvtest(server, import.meta.dirname, MODULE, PACKAGES, ['--emulated-version=1.37']),
};
