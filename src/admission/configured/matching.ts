// Which requests a webhook, a policy or a binding is for.
import type { MatchResources, NamedRuleWithOperations } from '#catalog/types/admissionregistration.v1.ts';
import type { Namespace } from '#catalog/types/core.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { ResourceInfo } from '../../contracts/resources.ts';
import type { View } from '../../contracts/views.ts';
import { notFound } from '../../machinery/errors/status-error.ts';
import { groupOf, joinApiVersion, type KubeObject, versionOf } from '../../machinery/object.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import type { DispatchParts } from './parts.ts';
import type { Listed } from './static-objects.ts';

type Rule = NamedRuleWithOperations;

const allows = (listed: readonly string[] | undefined, value: string): boolean =>
  listed?.some((each) => each === '*' || each === value) ?? false;

const isEmpty = (selector: LabelSelector | undefined): boolean =>
  !selector?.matchExpressions?.length && Object.keys(selector?.matchLabels ?? {}).length === 0;

export const isAboutNamespace = ({ resource }: AdmissionRequest): boolean =>
  resource.name === 'namespaces' && resource.group === '';

/** Admission counts a Namespace as being in itself. */
export const namespaceOf = (request: AdmissionRequest): string =>
  isAboutNamespace(request) ? request.name : request.namespace;

function coversInSomeVersion(rule: Rule, { operation, resource, subresource }: AdmissionRequest): boolean {
  const { scope = '*', resources = [] } = rule;
  if (!allows(rule.operations, operation)) return false;
  if (scope !== '*' && resource.namespaced !== (scope === 'Namespaced')) return false;
  return resources.some((written) => {
    const [name = '', ...rest] = written.split('/');
    return allows([name], resource.name) && allows([rest.join('/')], subresource);
  });
}

const names = (rule: Rule, apiVersion: string): boolean =>
  allows(rule.apiGroups, groupOf(apiVersion)) && allows(rule.apiVersions, versionOf(apiVersion));

export class Matcher {
  private readonly namespaces: View<Namespace>;

  constructor(private readonly parts: DispatchParts) {
    this.namespaces = parts.env.views.of<Namespace>('v1', 'namespaces');
  }

  /** The `apiVersion` in which the criteria want the request, if they want it. Throws if its namespace is missing. */
  match(criteria: MatchResources, request: AdmissionRequest): string | undefined {
    const { resourceRules, excludeResourceRules = [], matchPolicy, objectSelector, namespaceSelector } = criteria;
    const byName = (rules: readonly Rule[]): string | undefined =>
      this.versionFor(
        rules.filter(({ resourceNames }) => !resourceNames?.length || resourceNames.includes(request.name)),
        matchPolicy,
        request,
      );
    if (!selectsObject(objectSelector, request) || byName(excludeResourceRules)) return undefined;
    const apiVersion = resourceRules?.length ? byName(resourceRules) : request.resource.apiVersion;
    return apiVersion && this.selectsNamespace(namespaceSelector, request) ? apiVersion : undefined;
  }

  /** Looks only at the resource, the subresource and the operation. The request's own version is preferred. */
  versionFor(rules: readonly Rule[], matchPolicy: string | undefined, request: AdmissionRequest): string | undefined {
    const { apiVersion, name } = request.resource;
    const covering = rules.filter((rule) => coversInSomeVersion(rule, request));
    if (covering.some((rule) => names(rule, apiVersion))) return apiVersion;
    if (matchPolicy === 'Exact') return undefined;
    const resource = this.parts.resources.find(apiVersion, name);
    for (const rule of covering) {
      const found = this.versionsToTry(rule, request.resource).find(
        (other) => names(rule, other) && resource?.options.otherVersion(other),
      );
      if (found) return found;
    }
    return undefined;
  }

  namespace(name: string): Namespace {
    const namespace = this.namespaces.get(name);
    if (!namespace) throw notFound({ group: '', name: 'namespaces' }, name);
    return namespace;
  }

  /** A version of a custom kind counts even when it is no longer served. */
  private versionsToTry({ apiVersions = [] }: Rule, { custom, group }: ResourceInfo): string[] {
    if (custom) return apiVersions.map((version) => joinApiVersion(group, version));
    return this.parts.resources.groupVersions().map(({ apiVersion }) => apiVersion);
  }

  private selectsNamespace(selector: LabelSelector | undefined, request: AdmissionRequest): boolean {
    if (isEmpty(selector)) return true;
    const isOwnLabels = isAboutNamespace(request) && !request.subresource && request.object;
    if (isOwnLabels) return selects(selector, request.object?.metadata.labels);
    const name = namespaceOf(request);
    return !name || selects(selector, this.namespace(name).metadata.labels);
  }
}

/** The options of a CONNECT have no metadata, so no selector finds them. */
function selectsObject(selector: LabelSelector | undefined, { object, old }: AdmissionRequest): boolean {
  const isSelected = (each: KubeObject | undefined): boolean =>
    each?.metadata !== undefined && selects(selector, each.metadata.labels);
  return isEmpty(selector) || isSelected(object) || isSelected(old);
}

/**
 * Gives the items that may concern a request. That is worked out once for each kind of request, and again when one of
 * `sources` has changed, so a request that none concerns pays two look-ups.
 */
export function shortlist<T>(
  sources: readonly Listed<KubeObject>[],
  all: () => readonly T[],
  mayConcern: (item: T, request: AdmissionRequest) => boolean,
): (request: AdmissionRequest) => readonly T[] {
  let known: { items: readonly T[]; byResource: WeakMap<ResourceInfo, Map<string, readonly T[]>> } | undefined;
  for (const source of sources) {
    source.follow(() => {
      known = undefined;
    });
  }
  return (request) => {
    known ??= { items: all(), byResource: new WeakMap() };
    const ofResource = known.byResource.get(request.resource) ?? new Map<string, readonly T[]>();
    const key = `${request.operation} ${request.subresource}`;
    let found = ofResource.get(key);
    if (!found) {
      found = known.items.filter((item) => mayConcern(item, request));
      known.byResource.set(request.resource, ofResource.set(key, found));
    }
    return found;
  };
}
