// Finds the default roles, bindings and rules that come with a gate, by comparing two servers.
import type { ClusterRole, PolicyRule, RoleBinding } from '#catalog/types/rbac.v1.ts';
import { deepEqual, type JsonObject } from '../../src/machinery/json/value.ts';
import { asJson, asObject } from '../../src/machinery/object.ts';
import type { Feature } from '../../src/releases/features.ts';
import type { BootstrapFacts, GatedFacts } from '../../src/releases/format.ts';

/** Each gate that switches an API, and the groups or resources by which its rules are known. */
const API_GATES: ReadonlyMap<Feature, readonly string[]> = new Map([
  ['ClusterTrustBundle', ['clustertrustbundles']],
  ['DynamicResourceAllocation', ['resource.k8s.io']],
  ['MultiCIDRServiceAllocator', ['servicecidrs']],
  ['ValidatingAdmissionPolicy', ['validatingadmissionpolicies']],
  ['VolumeAttributesClass', ['volumeattributesclasses']],
]);

const gateOf = (rules: readonly PolicyRule[]): Feature | undefined =>
  [...API_GATES].find(([, words]) =>
    rules.some(({ apiGroups = [], resources = [] }) =>
      [...apiGroups, ...resources].some((each) => words.includes(each)),
    ),
  )?.[0];

type Item = ClusterRole & Partial<Pick<RoleBinding, 'roleRef'>>;

/** What `having` has and `lacking` has not. */
function surplus(having: BootstrapFacts, lacking: BootstrapFacts): GatedFacts[] {
  const items = (facts: BootstrapFacts, resource: string): Item[] =>
    (facts[resource] ?? []).map((each: JsonObject) => asObject<Item>(each));
  const found: GatedFacts[] = [];
  for (const resource of ['clusterroles', 'clusterrolebindings', 'roles', 'rolebindings']) {
    for (const item of items(having, resource)) {
      const { name = '', namespace } = item.metadata;
      const add = (gate: Feature | undefined, what: Pick<GatedFacts, 'object' | 'rule' | 'position'>): void => {
        if (!gate) throw new Error(`no gate explains the difference in ${resource} ${name}`);
        found.push({ gate, resource, name, namespace, ...what });
      };
      const other = items(lacking, resource).find(
        ({ metadata }) => metadata.name === name && metadata.namespace === namespace,
      );
      if (!other) {
        const role = items(having, 'clusterroles').find(({ metadata }) => metadata.name === item.roleRef?.name);
        add(gateOf((role ?? item).rules ?? []), { object: asJson(item) });
        continue;
      }
      const rules = item.rules ?? [];
      const places = rules.map((rule) => other.rules?.findIndex((each) => deepEqual(each, rule)) ?? -1);
      let gate: Feature | undefined;
      for (const [index, rule] of rules.entries()) {
        if (places[index] !== -1) continue;
        // A rule about another resource belongs with the one before it.
        gate = gateOf([rule]) ?? gate;
        const position = places.slice(index).find((place) => place >= 0) ?? other.rules?.length ?? 0;
        add(gate, { rule: asJson(rule), position });
      }
    }
  }
  return found;
}

/** `switched` is from a server whose gates for APIs are the reverse of their defaults. */
export const gatedRoles = (byDefault: BootstrapFacts, switched: BootstrapFacts): GatedFacts[] => [
  ...surplus(switched, byDefault),
  ...surplus(byDefault, switched),
];
