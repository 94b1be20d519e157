import type { IngressClass, IngressClassParametersReference } from '#catalog/types/networking.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, pathSegment, patterned } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { type Column, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { NETWORKING_VERSION } from './checks.ts';

const httpPath = patterned("[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+", Infinity, 'Invalid path');

function checkController(controller: string | undefined, check: Check): void {
  check.maxBytes(controller, 250);
  if (!check.present(controller)) return;
  const slash = controller.indexOf('/');
  if (slash <= 0 || slash === controller.length - 1) {
    check.invalid(controller, 'must be a domain-prefixed path (such as "acme.io/foo")');
    return;
  }
  check.matches(controller.slice(0, slash), dnsSubdomain);
  check.matches(controller.slice(slash + 1), httpPath);
}

export function checkLocalReference(
  reference: { apiGroup?: string | null; kind: string; name: string },
  check: Check,
): void {
  if (reference.apiGroup != null) check.at('apiGroup').matches(reference.apiGroup, dnsSubdomain);
  for (const field of ['kind', 'name'] as const) {
    if (check.at(field).present(reference[field])) {
      check.at(field).matches(reference[field], pathSegment);
    }
  }
}

function checkParameters(parameters: IngressClassParametersReference, check: Check): void {
  const { scope, namespace } = parameters;
  checkLocalReference(parameters, check);
  check.at('scope').oneOf(scope, ['Cluster', 'Namespace']);
  const because = `\`parameters.scope\` is set to '${scope}'`;
  if (scope === 'Cluster' && namespace !== undefined) check.at('namespace').forbidden(because);
  if (scope !== 'Namespace') return;
  if (namespace === undefined) check.at('namespace').required(because);
  else check.at('namespace').matches(namespace, dnsLabel);
}

function describeParameters({ spec: { parameters } }: IngressClass): string {
  if (!parameters) return '<none>';
  const { kind, apiGroup, name } = parameters;
  return `${kind}${apiGroup === undefined ? '' : `.${apiGroup}`}/${name}`;
}

const markedName = ({ metadata: { name, annotations } }: IngressClass): string =>
  `${name}${annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true' ? ' (default)' : ''}`;

const OTHER_COLUMNS: readonly Column<IngressClass>[] = [
  textColumn('Controller', ({ spec }) => spec.controller),
  textColumn('Parameters', describeParameters),
  ageColumn,
];

export const ingressClasses: ResourceDefinition = defineResource<IngressClass>(NETWORKING_VERSION, 'ingressclasses', {
  recheckMetadata: 'both',
  defaults({ spec: { parameters } }) {
    if (parameters) parameters.scope ??= 'Cluster';
  },
  generation: ({ spec }) => spec,
  validate({ spec }, check, old) {
    if (old) check.at('spec.controller').immutable(spec.controller ?? '', old.spec.controller ?? '');
    checkController(spec.controller, check.at('spec.controller'));
    if (spec.parameters) checkParameters(spec.parameters, check.at('spec.parameters'));
  },
  columns: [{ ...nameColumn, cell: markedName }, ...OTHER_COLUMNS],
  without: { DefaultIngressClassMarked: { columns: [nameColumn, ...OTHER_COLUMNS] } },
});
