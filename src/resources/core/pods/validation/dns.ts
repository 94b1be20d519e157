import type { HostAlias, PodSpec } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsSubdomain, dnsSubdomainWithUnderscore, type Format } from '../../../../machinery/validation/formats.ts';
import type { PodContext } from './context.ts';

const withoutRoot = (domain: string): string => (domain.endsWith('.') ? domain.slice(0, -1) : domain);

export const strictSearchDomain: Format = (domain) => dnsSubdomain(withoutRoot(domain));

/** The limits are those of the C library's resolver. */
export function checkDnsConfig({ dnsConfig, dnsPolicy }: PodSpec, check: Check, { allow, ip }: PodContext): void {
  if (dnsPolicy === 'None' && !dnsConfig?.nameservers) {
    if (dnsConfig)
      check.at('nameservers').required('must provide at least one DNS nameserver when `dnsPolicy` is None');
    else check.required('must provide `dnsConfig` when `dnsPolicy` is None');
    return;
  }
  if (!dnsConfig) return;
  const { nameservers = [], searches = [], options } = dnsConfig;
  check.at('nameservers').holds(nameservers.length <= 3, nameservers, 'must not have more than 3 nameservers');
  check.at('nameservers').each(nameservers, (address, at) => at.matches(address, ip));

  const atSearches = check.at('searches');
  atSearches.holds(searches.length <= 32, searches, 'must not have more than 32 search paths');
  if (Buffer.byteLength(searches.join(' ')) > 2048)
    atSearches.invalid(searches, 'must not have more than 2048 characters (including spaces) in the search list');
  atSearches.each(searches, (domain, at) => {
    if (!allow.relaxedSearches) at.matches(withoutRoot(domain), dnsSubdomain);
    else if (domain !== '.') at.matches(withoutRoot(domain), dnsSubdomainWithUnderscore);
  });
  check.at('options').each(options, ({ name }, at) => at.present(name, 'must not be empty'));
}

export function checkHostAlias({ ip, hostnames }: HostAlias, check: Check, pod: PodContext): void {
  check.at('ip').matches(ip, pod.ip);
  check.at('hostnames').each(hostnames, (hostname, at) => at.matches(hostname, dnsSubdomain));
}
