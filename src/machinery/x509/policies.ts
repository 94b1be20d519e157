// RFC 5280, section 6.1, for a verifier that accepts any policy. Of the tree of policies it then only matters which
// the next certificate may assert, so a set stands in for it.
import type { Certificate } from './certificate.ts';

const ANY_POLICY = '551d2000';

/** Those of a certificate's policies that its issuers allow. */
function validPolicies(expected: ReadonlySet<string>, asserted: readonly string[], mayUseAny: boolean): Set<string> {
  const named = asserted.filter((each) => each !== ANY_POLICY && (expected.has(each) || expected.has(ANY_POLICY)));
  return new Set(mayUseAny && asserted.includes(ANY_POLICY) ? [...named, ...expected] : named);
}

function mapped(valid: Set<string>, { policyMappings = [] }: Certificate, mayMap: boolean): Set<string> {
  const replaced = new Set(policyMappings.map(([from]) => from));
  const added = policyMappings.filter(([from]) => mayMap && (valid.has(from) || valid.has(ANY_POLICY)));
  return new Set([...[...valid].filter((each) => !replaced.has(each)), ...added.map(([, to]) => to)]);
}

/** `chain` runs from the leaf to the root, whose own constraints on policies do not count. */
export function hasValidPolicies(chain: readonly Certificate[]): boolean {
  const [leaf, ...intermediates] = chain.slice(0, -1);
  if (!leaf) return true;
  // How many more certificates may go without a policy, map policies, and assert anyPolicy.
  let [explicit, mapping, any] = [Infinity, Infinity, Infinity];
  let expected = new Set([ANY_POLICY]);
  for (const certificate of intermediates.toReversed()) {
    const { policies = [], policyMappings = [] } = certificate;
    const isSelfIssued = certificate.subject.id === certificate.issuer.id;
    if (mapping > 0 && policies.length > 0 && policyMappings.flat().includes(ANY_POLICY)) return false;
    expected = mapped(validPolicies(expected, policies, any > 0 || isSelfIssued), certificate, mapping > 0);
    const step = isSelfIssued ? 0 : 1;
    explicit = Math.min(explicit - step, certificate.requireExplicitPolicy ?? Infinity);
    mapping = Math.min(mapping - step, certificate.inhibitPolicyMapping ?? Infinity);
    any = Math.min(any - step, certificate.inhibitAnyPolicy ?? Infinity);
  }
  const needsPolicy = explicit <= 1 || leaf.requireExplicitPolicy === 0;
  return !needsPolicy || validPolicies(expected, leaf.policies ?? [], any > 0).size > 0;
}
