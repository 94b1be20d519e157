import type { HTTPIngressPath, Ingress, IngressBackend, IngressRule } from '#catalog/types/networking.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Check } from '../../machinery/validation/check.ts';
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  type Format,
  portName,
  wildcardDnsSubdomain,
} from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { ipFormat } from './address-formats.ts';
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

function checkBackend({ service, resource }: IngressBackend, check: Check, serviceName: Format): void {
  if (service && resource) check.invalid('', 'cannot set both resource and service backends');
  else if (resource) checkLocalReference(resource, check.at('resource'));
  else if (!service) check.invalid('', 'resource or service backend is required');
  else {
    if (check.at('service.name').present(service.name)) check.at('service.name').matches(service.name, serviceName);
    const { name, number } = service.port;
    if (name && number) check.invalid('', 'cannot set both port name & port number');
    else if (name) check.at('service.port.name').matches(name, portName);
    else if (number) checkPortNumber(number, check.at('service.port.number'));
    else check.required('port name or number is required');
  }
}

function checkPath({ path, pathType, backend }: HTTPIngressPath, check: Check, serviceName: Format): void {
  if (pathType === null) {
    check.at('pathType').required('pathType must be specified');
    return;
  }
  if (pathType === 'Exact' || pathType === 'Prefix') check.at('path').matches(path, normalPath);
  else if (check.at('pathType').oneOf(pathType, PATH_TYPES) && path) check.at('path').matches(path, absolutePath);
  checkBackend(backend, check.at('backend'), serviceName);
}

function checkPaths({ http }: IngressRule, check: Check, serviceName: Format): void {
  if (http && check.at('http.paths').present(http.paths))
    check.at('http.paths').each(http.paths, (path, at) => checkPath(path, at, serviceName));
}

function checkRules(
  rules: IngressRule[] | undefined,
  old: IngressRule[] | undefined,
  check: Check,
  serviceName: Format,
): void {
  // The paths of wildcard hosts once went unchecked.
  const trial = check.apart();
  for (const rule of old ?? []) if (rule.host?.includes('*')) checkPaths(rule, trial, serviceName);
  check.each(rules, (rule, at) => {
    if (rule.host) for (const format of [notAnIp, hostPattern]) at.at('host').matches(rule.host, format);
    if (!(trial.failed && rule.host?.includes('*'))) checkPaths(rule, at, serviceName);
  });
}

/** An Ingress that names a Service with a digit first stays writable once the gate is closed. */
function serviceNameFormat(old: Ingress | undefined, features: Features): Format {
  const paths = old?.spec.rules?.flatMap(({ http }) => http?.paths ?? []) ?? [];
  const backends = [old?.spec.defaultBackend, ...paths.map(({ backend }) => backend)];
  const isInUse = backends.some((backend) => /^\d/.test(backend?.service?.name ?? ''));
  return isInUse || features.has('RelaxedServiceNameValidation') ? dnsLabel : dns1035Label;
}

function describeHosts({ spec: { rules = [] } }: Ingress): string {
  const named = rules.flatMap(({ host }, index) => (host ? [{ host, index }] : [])).slice(0, 3);
  const hosts = named.map(({ host }) => host).join(',') || '*';
  return (named[2]?.index ?? Infinity) < rules.length - 1 ? `${hosts} + ${rules.length - 3} more...` : hosts;
}

export const ingresses: ResourceDefinition = defineResource<Ingress>(NETWORKING_VERSION, 'ingresses', {
  recheckMetadata: 'both',
  generation: ({ spec }) => spec,
  validate({ metadata, spec }, check, old, { env }) {
    const serviceName = serviceNameFormat(old, env.features);
    const { defaultBackend, rules, ingressClassName } = spec;
    if (defaultBackend) checkBackend(defaultBackend, check.at('spec.defaultBackend'), serviceName);
    else if (!rules) check.at('spec').invalid(null, 'either `defaultBackend` or `rules` must be specified');
    checkRules(rules, old?.spec.rules, check.at('spec.rules'), serviceName);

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
      validate({ status }, check, old, { env }) {
        const format = ipFormat(
          env.features,
          old.status.loadBalancer.ingress?.map(({ ip }) => ip),
        );
        check.at('status.loadBalancer.ingress').each(status.loadBalancer.ingress, ({ ip, hostname }, at) => {
          if (ip) at.at('ip').matches(ip, format);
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
