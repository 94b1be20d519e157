// What a pod's kubelet serves: logs, exec, attach and port forwarding.
import type { Pod, PodExecOptions, PodLogOptions, PodPortForwardOptions } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { simulatedKubelets } from '../../../contracts/simulated-kubelets.ts';
import { badRequest, notFound } from '../../../machinery/errors/status-error.ts';
import { Check } from '../../../machinery/validation/check.ts';
import { type Connection, defineConnection, type Location } from '../../../registry/connection.ts';
import { kubeletOf } from './kubelet.ts';

type Parameters = Record<string, string | number | bigint | boolean | readonly string[] | null | undefined>;

export function findPod({ namespace, name }: { namespace: string; name: string }, { views }: Environment): Pod {
  const pod = views.of<Pod>('v1', 'pods').get(name, namespace);
  if (!pod) throw notFound({ group: '', name: 'pods' }, name);
  return pod;
}

function containerOf({ metadata, spec }: Pod, asked: string | undefined): string {
  const { initContainers = [], containers, ephemeralContainers = [] } = spec;
  const names = [...initContainers, ...(containers ?? []), ...ephemeralContainers].map(({ name }) => name);
  if (asked && !names.includes(asked)) throw badRequest(`container ${asked} is not valid for pod ${metadata.name}`);
  const chosen = asked || (containers?.length === 1 && containers[0]?.name);
  if (chosen) return chosen;
  throw badRequest(`a container name must be specified for pod ${metadata.name}, choose one of: [${names.join(' ')}]`);
}

function atKubelet(
  { metadata, spec }: Pod,
  [action, container]: [action: string, container?: string],
  parameters: Parameters,
  env: Environment,
): Location {
  if (!spec.nodeName) throw badRequest(`pod ${metadata.name} does not have a host assigned`);
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(parameters)) {
    for (const value of [given ?? []].flat()) if (value !== false) query.append(name, String(value));
  }
  query.sort();
  const path = ['', action, metadata.namespace, metadata.name, ...(container ? [container] : [])].join('/');
  return { ...kubeletOf(spec.nodeName, env), path: query.size > 0 ? `${path}?${query}` : path };
}

function checkLogOptions({ tailLines, limitBytes, sinceSeconds, sinceTime }: PodLogOptions, name: string): void {
  const check = Check.root();
  check.at('tailLines').nonNegative(tailLines);
  check.at('limitBytes').holds((limitBytes ?? 1) > 0, limitBytes, 'must be greater than 0');
  if (sinceSeconds !== undefined && sinceTime)
    check.at('[]').forbidden('at most one of `sinceTime` or `sinceSeconds` may be specified');
  else check.at('sinceSeconds').holds((sinceSeconds ?? 1) > 0, sinceSeconds, 'must be greater than 0');
  check.throwIfFailed('', 'PodLogOptions', name);
}

export const podLog: Connection = defineConnection<PodLogOptions>({
  carries: 'text',
  optionsKind: 'PodLogOptions',
  locate(target, options, env) {
    checkLogOptions(options, target.name);
    const pod = findPod(target, env);
    const container = containerOf(pod, options.container);
    if (!pod.spec.nodeName) return undefined;
    const simulated = simulatedKubelets(env);
    if (simulated?.hasNode(pod.spec.nodeName)) return simulated.logs(pod, container, options);
    const { follow, previous, timestamps, sinceSeconds, sinceTime, tailLines, limitBytes } = options;
    const parameters = { follow, previous, timestamps, sinceSeconds, sinceTime, tailLines, limitBytes };
    const location = atKubelet(pod, ['containerLogs', container], parameters, env);
    if (!options.insecureSkipTLSVerifyBackend) return location;
    return { ...location, tls: { ...location.tls, trustsAnyone: true } };
  },
});

export const podTerminal = (action: 'exec' | 'attach'): Connection =>
  defineConnection<PodExecOptions>({
    carries: 'terminal',
    locate(target, { container, command, stdin, stdout, stderr, tty }, env) {
      const pod = findPod(target, env);
      const streams = { input: stdin && 1, output: stdout && 1, error: stderr && 1, tty: tty && 1 };
      return atKubelet(pod, [action, containerOf(pod, container)], { ...streams, command }, env);
    },
  });

export const podPortForward: Connection = defineConnection<PodPortForwardOptions>({
  carries: 'ports',
  locate: (target, { ports }, env) => atKubelet(findPod(target, env), ['portForward'], { port: ports?.join(',') }, env),
});
