// `clusterIP`, `clusterIPs`, `ipFamilies` and `ipFamilyPolicy`, which must agree with each other and with the cluster.

import type { Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import type { Settings } from '../../../contracts/environment.ts';
import { isHeadless, takesClusterIp } from '../../../kind-helpers/service-types.ts';
import { familyOf, parseCidr, parseIp } from '../../../machinery/ip.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { Check } from '../../../machinery/validation/check.ts';
import type { Format } from '../../../machinery/validation/formats.ts';

const FAMILIES = ['IPv4', 'IPv6'];
const POLICIES = ['PreferDualStack', 'RequireDualStack', 'SingleStack'];
const PLURALS = [
  { field: 'clusterIPs', one: 'cluster IP', many: 'cluster IPs' },
  { field: 'ipFamilies', one: 'IP family', many: 'IP families' },
] as const;

function familyOfText(text: string): string {
  const ip = parseIp(text);
  return ip ? familyOf(ip) : '';
}

/** `check` stands at the spec. */
export function checkFamilyFields(spec: ServiceSpec, old: ServiceSpec | undefined, check: Check, format: Format): void {
  const { clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy } = spec;
  const atIps = check.at('clusterIPs');
  if (!clusterIP) atIps.holds(!spec.clusterIPs, clusterIPs, 'must be empty when `clusterIP` is not specified');
  else if (atIps.present(clusterIPs)) {
    atIps.holds(clusterIPs[0] === clusterIP, clusterIPs, 'first value must match `clusterIP`');
  }

  const seen = new Set<string>();
  check.at('ipFamilies').each(ipFamilies, (family, at) => {
    at.oneOf(family, FAMILIES);
    at.unique(family, seen);
  });
  if (ipFamilyPolicy !== undefined) check.at('ipFamilyPolicy').oneOf(ipFamilyPolicy, POLICIES);

  if (isHeadless(spec)) return;
  atIps.each(clusterIPs, (ip, at, index) => {
    if (index === 0 && ip === 'None') atIps.invalid(clusterIPs, "'None' must be the first and only value");
    else if (!(clusterIP === 'None' && old?.clusterIP === ip)) at.matches(ip, format);
  });
  atIps.holds(clusterIPs.length <= 2, clusterIPs, 'may only hold up to 2 values');
  const actual = clusterIPs.map(familyOfText);
  if (actual.includes('')) return;
  if (actual.length > 1 && new Set(actual).size === 1) {
    atIps.invalid(clusterIPs, 'may specify no more than one IP for each IP family');
  }
  atIps.each(clusterIPs, (ip, at, index) => {
    const wanted = ipFamilies[index] ?? '';
    if (FAMILIES.includes(wanted) && wanted !== actual[index]) {
      at.invalid(ip, `expected an ${wanted} value as indicated by \`ipFamilies[${index}]\``);
    }
  });
}

/** The second address may come and go, but no address changes. */
export function checkFamilyChange(spec: ServiceSpec, old: ServiceSpec, check: Check): void {
  if (!takesClusterIp(spec) || !takesClusterIp(old)) return;
  const { clusterIPs = [], ipFamilies = [] } = spec;
  const CHANGED = 'may not change once set';
  check.at('clusterIPs').each(old.clusterIPs?.slice(0, clusterIPs.length), (ip, at, index) => {
    at.holds(ip === clusterIPs[index], clusterIPs, CHANGED);
  });
  if (isHeadless(spec) || isHeadless(old)) return;
  const sameCount = ipFamilies.length === old.ipFamilies?.length;
  for (const [index, family] of (old.ipFamilies ?? []).slice(0, ipFamilies.length).entries()) {
    check.at('ipFamilies[0]').holds(family === ipFamilies[index], sameCount ? ipFamilies : clusterIPs, CHANGED);
  }
}

/** Such a Service stays as it is when the cluster gains or loses a family. */
const isStillPreferringDualStack = (spec: ServiceSpec, old: ServiceSpec | undefined): boolean =>
  old?.ipFamilyPolicy === 'PreferDualStack' &&
  (['type', 'ipFamilyPolicy', 'clusterIPs', 'ipFamilies'] as const).every((field) =>
    deepEqual(spec[field], old[field]),
  );

/** Only the policy can take the second family away, and it then does so alone. */
function applyPolicy(spec: ServiceSpec, old: ServiceSpec | undefined, check: Check): void {
  const policy = spec.ipFamilyPolicy;
  for (const { field, one, many } of PLURALS) {
    if (policy === 'SingleStack') {
      if (deepEqual(spec[field], old?.[field])) spec[field] = spec[field]?.slice(0, 1);
      if (spec[field]?.length === 2) {
        check.invalid(policy, `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${many} are specified`);
      }
    } else if ((spec[field]?.length ?? Infinity) < (old?.[field]?.length ?? 0)) {
      check.invalid(policy, `must be 'SingleStack' to release the secondary ${one}`);
    }
  }
}

/** Fills in the policy and the families, or throws the 422 for those that this cluster cannot give. */
export function settleFamilies(
  { metadata, spec }: Service,
  old: ServiceSpec | undefined,
  settings: Settings,
  ip: Format,
): void {
  if (!takesClusterIp(spec) || isStillPreferringDualStack(spec, old)) return;
  const check = Check.root().at('spec');
  const refuseIfFailed = (): void => check.throwIfFailed('', 'Service', metadata.name ?? '');
  const configured = settings.serviceIpRanges.map((range) =>
    parseCidr(range)?.network.bits === 128 ? 'IPv6' : 'IPv4',
  );
  const isConfigured = (family: string): boolean => configured.some((each) => each === family);
  // Its endpoints are written by hand, and may be of any family.
  const isFree = spec.clusterIP === 'None' && !spec.selector;

  spec.ipFamilyPolicy ??= old?.ipFamilyPolicy ?? (isFree ? 'RequireDualStack' : 'SingleStack');
  checkFamilyFields(spec, old, check, ip);
  refuseIfFailed();

  applyPolicy(spec, old, check.at('ipFamilyPolicy'));
  const families = [...(spec.ipFamilies ?? [])];
  check.at('clusterIPs').each(spec.clusterIPs, (ip, at, index) => {
    if (ip === 'None' || index < families.length) return;
    const family = familyOfText(ip);
    if (at.holds(isConfigured(family), spec.clusterIPs, `${family} is not configured on this cluster`)) {
      families.push(family);
    }
  });
  refuseIfFailed();

  if (!isFree) {
    if (spec.ipFamilyPolicy === 'RequireDualStack' && configured.length < 2) {
      check.at('ipFamilyPolicy').invalid(spec.ipFamilyPolicy, 'this cluster is not configured for dual-stack services');
    }
    check.at('ipFamilies').each(families, (family, at) => {
      at.holds(isConfigured(family), family, 'not configured on this cluster');
    });
    refuseIfFailed();
  }
  const available = isFree ? [...configured, ...FAMILIES] : configured;
  spec.ipFamilies = [...new Set([...families, ...available])].slice(0, spec.ipFamilyPolicy === 'SingleStack' ? 1 : 2);
}
