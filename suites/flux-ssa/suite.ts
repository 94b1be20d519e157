import { runEnvtest } from '../support/envtest.ts';
import type { Suite } from '../support/suite.ts';

/** Those that start a server. */
const PACKAGES = [{ path: '.' }, { path: 'jsondiff' }];

export const fluxSsa: Suite = {
  floor: 320,
  run: (server) => runEnvtest(server, import.meta.dirname, 'github.com/fluxcd/pkg/ssa', PACKAGES),
};
