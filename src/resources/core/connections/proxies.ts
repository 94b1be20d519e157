// The `proxy` subresources, whose object is named as `[scheme:]name[:port]`.
import type { EndpointAddress, Endpoints, Pod, Service } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { simulatedKubelets } from '../../../contracts/simulated-kubelets.ts';
import { badRequest, notFound, quote, unavailable } from '../../../machinery/errors/status-error.ts';
import { hostToDial, type Ip, isLinkLocalUnicast, isLoopback, isUnspecified, parseIp } from '../../../machinery/ip.ts';
import type { Connection, Location } from '../../../registry/connection.ts';
import { kubeletOf } from './kubelet.ts';
import { findPod } from './pod-streams.ts';

function splitName(id: string, kind: string): { scheme: string; name: string; port: string } {
  const parts = id.split(':');
  const [scheme = '', name = '', port = ''] = parts.length < 3 ? ['', ...parts] : parts;
  if (!name || parts.length > 3 || !['', 'http', 'https'].includes(scheme))
    throw badRequest(`invalid ${kind} request ${quote(id)}`);
  return { scheme, name, port };
}

const isMulticast = ({ bits, value }: Ip): boolean => (bits === 32 ? value >> 28n === 14n : value >> 120n === 255n);

/** Whoever can write a pod's status must not reach the server's own machine, or its cloud's metadata, through it. */
function requireRoutable(ip: Ip | undefined): void {
  if (!ip || isUnspecified(ip) || isLoopback(ip) || isLinkLocalUnicast(ip) || isMulticast(ip))
    throw badRequest('address not allowed');
}

function unverified(scheme: string, host: string, port: string | number | undefined): Location {
  const number = Number(port || (scheme === 'https' ? 443 : 80));
  if (!(/^\d*$/.test(String(port ?? '')) && number > 0 && number < 65536))
    throw badRequest(`invalid port ${quote(`${port}`)}`);
  return { host: hostToDial(host), port: number, tls: scheme === 'https' ? { trustsAnyone: true } : undefined };
}

export const podProxy: Connection = {
  carries: 'proxy',
  locate({ namespace, name: id }, _, env) {
    const { scheme, name, port } = splitName(id, 'pod');
    const { spec, status } = findPod({ namespace, name }, env);
    const host = status.podIPs?.[0]?.ip ?? '';
    requireRoutable(parseIp(host));
    return unverified(scheme, host, port || spec.containers?.flatMap(({ ports = [] }) => ports)[0]?.containerPort);
  },
};

export const nodeProxy: Connection = {
  carries: 'proxy',
  locate({ name: id }, _, env) {
    const { scheme, name, port } = splitName(id, 'node');
    const kubelet = kubeletOf(name, env);
    const location = !port || port === String(kubelet.port) ? kubelet : unverified(scheme, kubelet.host, port);
    return { ...location, admits: (address) => requireRoutable(parseIp(address)) };
  },
};

function portName(namespace: string, name: string, port: string, { views }: Environment): string {
  const service = views.of<Service>('v1', 'services').get(name, namespace);
  if (!service) throw notFound({ group: '', name: 'services' }, name);
  if (!/^[+-]?\d+$/.test(port)) return port;
  const found = service.spec.ports?.find((each) => each.port === Number(port));
  if (!found) throw unavailable(`no service port ${Number(port)} found for service ${quote(name)}`);
  return found.name ?? '';
}

/** Endpoints can name any address at all, so only those of a pod in their own namespace are dialled. */
function isPods({ ip, targetRef }: EndpointAddress, namespace: string, { views }: Environment): boolean {
  if (targetRef?.namespace !== namespace) return false;
  const pod = views.of<Pod>('v1', 'pods').get(targetRef.name ?? '', namespace);
  return pod?.status.podIPs?.some((each) => each.ip === ip) ?? false;
}

export const serviceProxy: Connection = {
  carries: 'proxy',
  locate({ namespace, name: id }, _, env) {
    const { scheme, name, port } = splitName(id, 'service');
    const wanted = portName(namespace, name, port, env);
    const endpoints = env.views.of<Endpoints>('v1', 'endpoints').get(name, namespace);
    if (!endpoints) throw notFound({ group: '', name: 'endpoints' }, name);
    const { subsets = [] } = endpoints;
    const candidates = subsets.flatMap(({ addresses = [], ports }) => {
      const found = ports?.find((each) => (each.name ?? '') === wanted);
      return found
        ? addresses.filter((each) => isPods(each, namespace, env)).map(({ ip }) => ({ ip, port: found.port }))
        : [];
    });
    const chosen = candidates[Math.floor(Math.random() * candidates.length)];
    if (!chosen) throw unavailable(`no endpoints available for service ${quote(subsets.length > 0 ? id : name)}`);
    if (simulatedKubelets(env)?.hasPodAddress(chosen.ip)) throw badRequest('address not allowed');
    return unverified(scheme, chosen.ip, chosen.port);
  },
};
