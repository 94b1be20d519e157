import type { PodCertificateProjection } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { qualifiedName } from '../../../../machinery/validation/formats.ts';
import { MAX_ANNOTATION_BYTES } from '../../../../machinery/validation/labels.ts';
import { checkSignerName } from '../../../certificates/signing-request-validation.ts';
import { fileInVolume } from './formats.ts';

const HOUR = 3600;
const KEY_TYPES = ['RSA3072', 'RSA4096', 'ECDSAP256', 'ECDSAP384', 'ECDSAP521', 'ED25519'];
const PATHS = ['credentialBundlePath', 'keyPath', 'certificateChainPath'] as const;

function checkUserAnnotations(annotations: Record<string, string>, check: Check): void {
  let bytes = 0;
  for (const [given, value] of Object.entries(annotations)) {
    const key = given.toLowerCase();
    if (check.present(key) && check.matches(key, qualifiedName))
      check.holds(key.includes('/'), key, 'must be a domain-prefixed key (such as "acme.io/foo")');
    bytes += Buffer.byteLength(given) + Buffer.byteLength(value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) check.tooLong(MAX_ANNOTATION_BYTES);
}

/** `claim` is given each file that the projection would write. */
export function checkPodCertificate(
  source: PodCertificateProjection,
  check: Check,
  claim: (path: string) => void,
): void {
  const { signerName = '', userAnnotations, keyType, maxExpirationSeconds: seconds } = source;
  if (check.at('signerName').present(signerName)) checkSignerName(signerName, check.at('signerName'));
  if (userAnnotations) checkUserAnnotations(userAnnotations, check.at('userAnnotations'));
  check.at('keyType').oneOf(keyType, KEY_TYPES);
  if (seconds !== undefined) {
    const [host = ''] = signerName.split('/');
    const most = (`.${host}`.endsWith('.kubernetes.io') ? 1 : 91) * 24 * HOUR;
    const at = check.at('maxExpirationSeconds');
    at.holds(seconds >= HOUR, seconds, `if provided, maxExpirationSeconds must be >= ${HOUR}`);
    at.holds(seconds <= most, seconds, `if provided, maxExpirationSeconds must be <= ${most}`);
  }
  for (const field of PATHS) {
    const path = source[field];
    if (!path) continue;
    check.at(field).matches(path, fileInVolume);
    claim(path);
  }
  if (!PATHS.some((field) => source[field]))
    check.required('specify at least one of credentialBundlePath, keyPath, and certificateChainPath');
}
