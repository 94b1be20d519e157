// The formats of the fields that are older than the strict rules for addresses.
import type { Format } from '../../machinery/validation/formats.ts';
import { legacyCidr, legacyIp, unambiguousCidr, unambiguousIp } from '../../machinery/validation/ip.ts';
import type { Features } from '../../releases/features.ts';

/** `stored` are the old object's values, which need not follow the strict rules. */
const byGate =
  (legacy: Format, strict: Format) =>
  (features: Features, stored?: readonly (string | undefined)[]): Format => {
    if (!features.has('StrictIPCIDRValidation')) return legacy;
    const kept = new Set(stored);
    return (text) => (kept.has(text) ? legacy(text) : strict(text));
  };

export const ipFormat = byGate(legacyIp, unambiguousIp);
export const cidrFormat = byGate(legacyCidr, unambiguousCidr);
