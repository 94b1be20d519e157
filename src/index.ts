import type { StartOptions, TestServer } from './testing/api.ts';

export type * from './testing/api.ts';

/**
 * Starts a Kubernetes API server in this process, in memory, on a free loopback port.
 *
 * ```ts
 * await using server = await start({ manifests: ['config/crd/bases'] });
 * const config = new KubeConfig();
 * config.loadFromString(server.kubeconfig);
 * ```
 */
export async function start(options: StartOptions = {}): Promise<TestServer> {
  return (await import('./testing/test-server.ts')).startTestServer(options);
}
