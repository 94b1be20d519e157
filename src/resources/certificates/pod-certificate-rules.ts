// What holds both for a pod's podCertificate projection and for the request that a kubelet makes of it.

import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { MAX_ANNOTATION_BYTES } from '../../machinery/validation/labels.ts';

/** In seconds, and the shortest life of a certificate. */
export const HOUR = 3600;

/** In seconds. */
export const longestLife = (signerName: string): number =>
  (`.${signerName.split('/')[0]}`.endsWith('.kubernetes.io') ? 1 : 91) * 24 * HOUR;

export function checkUserAnnotations(annotations: Record<string, string>, check: Check): void {
  let bytes = 0;
  for (const [given, value] of Object.entries(annotations)) {
    const key = given.toLowerCase();
    if (check.present(key) && check.matches(key, qualifiedName))
      check.holds(key.includes('/'), key, 'must be a domain-prefixed key (such as "acme.io/foo")');
    bytes += Buffer.byteLength(given) + Buffer.byteLength(value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) check.tooLong(MAX_ANNOTATION_BYTES);
}
