import { runEnvtest } from '../support/envtest.ts';
import type { Suite } from '../support/suite.ts';

/** Those that start a server. */
const PACKAGES = [
  // Its last poll falls on its deadline, so it fails about every second run on either server.
  { path: '.', flags: ['-test.skip=TestWaitForSet_JobWithTTL/NotFound_Job_without_TTL_option'] },
  { path: 'jsondiff' },
];

export const fluxSsa: Suite = {
  floor: 319,
  run: (server) => runEnvtest(server, import.meta.dirname, 'github.com/fluxcd/pkg/ssa', PACKAGES),
};
