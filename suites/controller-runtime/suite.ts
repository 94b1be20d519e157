import { type GoPackage, runEnvtest } from '../support/envtest.ts';
import type { Suite } from '../support/suite.ts';

const ginkgo = (path: string, ...flags: string[]): GoPackage => ({ path: `pkg/${path}`, usesGinkgo: true, flags });

export const MODULE = 'sigs.k8s.io/controller-runtime';

/** Those that start a server, with the slowest first. */
export const PACKAGES: readonly GoPackage[] = [
  ginkgo('cache'),
  ginkgo('envtest'),
  ginkgo('manager'),
  ginkgo('client'),
  // Those tests download a server.
  ginkgo('client/apiutil', '-test.skip=/aggregatedDiscovery=false'),
  // These three specs never stop their servers.
  ginkgo(
    'internal/controller',
    '-ginkgo.skip=before leader election runnables if warmup|is stopped with warmup runnable',
  ),
  ginkgo('builder'),
  ginkgo('cluster'),
  ginkgo('controller'),
  ginkgo('controller/controllerutil'),
  ginkgo('handler'),
  ginkgo('internal/recorder'),
  ginkgo('manager/internal/integration'),
  ginkgo('metrics/filters'),
  ginkgo('reconcile'),
  ginkgo('source'),
  ginkgo('webhook'),
];

export const controllerRuntime: Suite = {
  floor: 1192,
  run: (server) => runEnvtest(server, import.meta.dirname, MODULE, PACKAGES),
};
