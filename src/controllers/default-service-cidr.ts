import type { ServiceCIDR } from '#catalog/types/networking.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { formatCidr, parseCidr } from '../machinery/ip.ts';
import { deepEqual } from '../machinery/json/value.ts';
import { now } from '../machinery/time.ts';
import { usesAddressBitmaps } from '../resources/core/services/address-bitmap.ts';
import { NETWORKING_VERSION } from '../resources/networking/checks.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled } from './keep-reconciled.ts';

const NAME = 'kubernetes';

/** The ServiceCIDR that stands for --service-cluster-ip-range. It can gain a family, but is otherwise never changed. */
export async function keepDefaultServiceCidr(env: Environment, context: ControllerContext): Promise<void> {
  if (usesAddressBitmaps(env)) return;
  const { views, client, settings } = env;
  const cidrs = settings.serviceIpRanges.flatMap((text) => parseCidr(text) ?? []).map(formatCidr);
  let hasWarned = false;

  return keepReconciled('keep the default ServiceCIDR', context, async () => {
    const spec = { cidrs };
    let stored =
      views.of<ServiceCIDR>(NETWORKING_VERSION, 'servicecidrs').get(NAME) ??
      (await client.create<ServiceCIDR>(NETWORKING_VERSION, 'servicecidrs', { metadata: { name: NAME }, spec }));
    if (stored.metadata.deletionTimestamp) return;
    if (cidrs.length === 2 && deepEqual(stored.spec.cidrs, cidrs.slice(0, 1))) {
      stored = await client.update(NETWORKING_VERSION, 'servicecidrs', { ...stored, spec });
    }
    if (!deepEqual(stored.spec, spec)) {
      if (!hasWarned) {
        const message = 'The ServiceCIDR "kubernetes" overrides --service-cluster-ip-range until it is deleted';
        context.log.error(message, { stored: String(stored.spec.cidrs), flag: String(cidrs) });
      }
      hasWarned = true;
    } else if (!stored.status.conditions?.some(({ type }) => type === 'Ready')) {
      const message = 'Kubernetes default Service CIDR is ready';
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: now(), reason: '', message }];
      await client.update(NETWORKING_VERSION, 'servicecidrs', { ...stored, status: { conditions } }, 'status');
    }
  });
}
