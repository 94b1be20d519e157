import type { ServiceCIDR } from '#catalog/types/networking.v1.ts';
import { parseCidr } from '../../machinery/ip.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { canonicalCidr } from '../../machinery/validation/ip.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { NETWORKING_VERSION } from './checks.ts';

function checkCidrs(cidrs: string[], check: Check): void {
  if (!check.present(cidrs, 'at least one CIDR required')) return;
  if (!check.holds(cidrs.length <= 2, { CIDRs: cidrs }, 'may only hold up to 2 values')) return;
  check.each(cidrs, (cidr, at) => at.matches(cidr, canonicalCidr));
  const [first, second] = cidrs.map((cidr) => parseCidr(cidr)?.network.bits);
  if (first && first === second) {
    check.invalid(cidrs, 'may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64');
  }
}

/** The one change that is allowed adds a range of the other family. */
function checkChange(cidrs: string[], old: string[], check: Check): void {
  const addsFamily = old.length === 1 && cidrs.length === 2;
  if (!addsFamily && cidrs.length !== old.length) check.invalid(cidrs.length > 0 ? cidrs : null, 'field is immutable');
  else check.each(old, (cidr, at, index) => at.immutable(cidrs[index], cidr));
  if (addsFamily) checkCidrs(cidrs, check);
}

export const serviceCidrs: ResourceDefinition = defineResource<ServiceCIDR>(NETWORKING_VERSION, 'servicecidrs', {
  subresources: { status: { ignored: [['metadata'], ['spec']], prepare: keepMetadata } },
  without: {
    // Any write can set the status, and own any field.
    ServiceCIDRStatusFieldWiping: {
      writesStatus: true,
      ignored: [],
      subresources: { status: { ignored: [], prepare: keepMetadata } },
    },
  },
  validate({ spec: { cidrs = [] } }, check, old) {
    if (old) checkChange(cidrs, old.spec.cidrs ?? [], check.at('spec.cidrs'));
    else checkCidrs(cidrs, check.at('spec.cidrs'));
  },
  columns: [nameColumn, textColumn('CIDRs', ({ spec }) => spec.cidrs?.join(',')), ageColumn],
});
