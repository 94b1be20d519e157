// What several networking kinds check in the same way.
import type { Environment } from '../../contracts/environment.ts';
import { simulatedKubelets } from '../../contracts/simulated-kubelets.ts';
import { isLinkLocalMulticast, isLinkLocalUnicast, isLoopback, isUnspecified, parseIp } from '../../machinery/ip.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { ipWarnings } from '../../machinery/validation/ip.ts';

export const NETWORKING_VERSION = 'networking.k8s.io/v1';
export const PROTOCOLS = ['SCTP', 'TCP', 'UDP'];

export const checkPortNumber = (port: number, check: Check): boolean => check.between(port, 1, 65535);

/** An address to which other nodes can send traffic. */
export const reachableIp: Format = (text) => {
  const ip = parseIp(text);
  if (!ip) return ['must be a valid IP address'];
  if (isUnspecified(ip)) return [`may not be unspecified (${text})`];
  if (isLoopback(ip)) return ['may not be in the loopback range (127.0.0.0/8, ::1/128)'];
  if (isLinkLocalUnicast(ip)) return ['may not be in the link-local range (169.254.0.0/16, fe80::/10)'];
  return isLinkLocalMulticast(ip) ? ['may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)'] : [];
};

/** The same, or the address of a simulated pod. */
export const endpointIp =
  (env: Environment): Format =>
  (text) =>
    simulatedKubelets(env)?.hasPodAddress(text) ? [] : reachableIp(text);

export const notAnIp: Format = (text) => (parseIp(text) ? ['must be a DNS name, not an IP address'] : []);

export const loadBalancerHostname: Format = (text) => [...dnsSubdomain(text), ...notAnIp(text)];

export const loadBalancerWarnings = (ingress: readonly { ip?: string }[] = []): string[] =>
  ingress.flatMap(({ ip }, index) => ipWarnings(`status.loadBalancer.ingress[${index}]`, ip));
