import type { HTTPIngressPath, Ingress, IngressBackend, IngressRule } from '#catalog/types/networking.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Check } from '../../machinery/validation/check.ts';
import {
  dns1035Label,
  dnsSubdomain,
  type Format,
  portName,
  wildcardDnsSubdomain,
} from '../../machinery/validation/formats.ts';
import { legacyIp } from '../../machinery/validation/ip.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { loadBalancerAddresses } from './cells.ts';
import { checkPortNumber, loadBalancerHostname, loadBalancerWarnings, NETWORKING_VERSION, notAnIp } from './checks.ts';
import { checkLocalReference } from './ingress-classes.ts';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const PATH_TYPES = ['Exact', 'ImplementationSpecific', 'Prefix'];

const hostPattern: Format = (host) => (host.includes('*') ? wildcardDnsSubdomain(host) : dnsSubdomain(host));

const absolutePath: Format = (path) => (path.startsWith('/') ? [] : ['must be an absolute path']);

const normalPath: Format = (path) => [
  ...absolutePath(path),
  ...['//', '/./', '/../', '%2f', '%2F']
    .filter((part) => path.includes(part))
    .map((part) => `must not contain '${part}'`),
  ...['/..', '/.'].filter((end) => path.endsWith(end)).map((end) => `cannot end with '${end}'`),
];

function checkBackend({ service, resource }: IngressBackend, check: Check): void {
  if (service && resource) check.invalid('', 'cannot set both resource and service backends');
  else if (resource) checkLocalReference(resource, check.at('resource'));
  else if (!service) check.invalid('', 'resource or service backend is required');
  else {
    if (check.at('service.name').present(service.name)) check.at('service.name').matches(service.name, dns1035Label);
    const { name, number } = service.port;
    if (name && number) check.invalid('', 'cannot set both port name & port number');
    else if (name) check.at('service.port.name').matches(name, portName);
    else if (number) checkPortNumber(number, check.at('service.port.number'));
    else check.required('port name or number is required');
  }
}

function checkPath({ path, pathType, backend }: HTTPIngressPath, check: Check): void {
  if (pathType === null) {
    check.at('pathType').required('pathType must be specified');
    return;
  }
  if (pathType === 'Exact' || pathType === 'Prefix') check.at('path').matches(path, normalPath);
  else if (check.at('pathType').oneOf(pathType, PATH_TYPES) && path) check.at('path').matches(path, absolutePath);
  checkBackend(backend, check.at('backend'));
}

function checkPaths({ http }: IngressRule, check: Check): void {
  if (http && check.at('http.paths').present(http.paths)) check.at('http.paths').each(http.paths, checkPath);
}

function checkRules(rules: IngressRule[] | undefined, old: IngressRule[] | undefined, check: Check): void {
  // The paths of wildcard hosts once went unchecked.
  const trial = check.apart();
  for (const rule of old ?? []) if (rule.host?.includes('*')) checkPaths(rule, trial);
  check.each(rules, (rule, at) => {
    if (rule.host) for (const format of [notAnIp, hostPattern]) at.at('host').matches(rule.host, format);
    if (!(trial.failed && rule.host?.includes('*'))) checkPaths(rule, at);
  });
}

function describeHosts({ spec: { rules = [] } }: Ingress): string {
  const named = rules.flatMap(({ host }, index) => (host ? [{ host, index }] : [])).slice(0, 3);
  const hosts = named.map(({ host }) => host).join(',') || '*';
  return (named[2]?.index ?? Infinity) < rules.length - 1 ? `${hosts} + ${rules.length - 3} more...` : hosts;
}

export const ingresses: ResourceDefinition = defineResource<Ingress>(NETWORKING_VERSION, 'ingresses', {
  recheckMetadata: 'both',
  generation: ({ spec }) => spec,
  validate({ metadata, spec }, check, old) {
    const { defaultBackend, rules, ingressClassName } = spec;
    if (defaultBackend) checkBackend(defaultBackend, check.at('spec.defaultBackend'));
    else if (!rules) check.at('spec').invalid(null, 'either `defaultBackend` or `rules` must be specified');
    checkRules(rules, old?.spec.rules, check.at('spec.rules'));

    const anySecret = old?.spec.tls?.some(({ secretName }) => secretName && dnsSubdomain(secretName).length > 0);
    check.at('spec.tls').each(spec.tls, ({ hosts, secretName }, at) => {
      at.at('hosts').each(hosts, (host, atHost) => atHost.matches(host, hostPattern));
      if (secretName && !anySecret) at.at('secretName').matches(secretName, dnsSubdomain);
    });

    if (ingressClassName === undefined) return;
    check.at('spec.ingressClassName').matches(ingressClassName, dnsSubdomain);
    const annotated = metadata.annotations?.[CLASS_ANNOTATION];
    if (!old && annotated !== undefined && annotated !== ingressClassName) {
      check
        .at(`annotations.${CLASS_ANNOTATION}`)
        .invalid(annotated, 'must match `ingressClassName` when both are specified');
    }
  },
  warnings: ({ metadata, spec }, old) =>
    !old && metadata.annotations?.[CLASS_ANNOTATION] !== undefined && spec.ingressClassName === undefined
      ? [`annotation ${quote(CLASS_ANNOTATION)} is deprecated, please use 'spec.ingressClassName' instead`]
      : [],
  subresources: {
    status: {
      validate({ status }, check) {
        check.at('status.loadBalancer.ingress').each(status.loadBalancer.ingress, ({ ip, hostname }, at) => {
          if (ip) at.at('ip').matches(ip, legacyIp);
          if (hostname) at.at('hostname').matches(hostname, loadBalancerHostname);
        });
      },
      warnings: ({ status }) => loadBalancerWarnings(status.loadBalancer.ingress),
    },
  },
  columns: [
    nameColumn,
    textColumn('Class', ({ spec }) => spec.ingressClassName ?? '<none>'),
    textColumn('Hosts', describeHosts),
    textColumn('Address', ({ status }) => loadBalancerAddresses(status.loadBalancer.ingress).join(',')),
    textColumn('Ports', ({ spec }) => (spec.tls ? '80, 443' : '80')),
    ageColumn,
  ],
});
