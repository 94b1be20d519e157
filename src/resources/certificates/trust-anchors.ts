import { type PemBlock, readPem } from '../../machinery/pem.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { parseCertificate } from '../../machinery/x509/certificate.ts';
import { X509Error } from '../../machinery/x509/der.ts';

const MAX_BYTES = 1 << 20;

function problemOf({ type, hasHeaders, bytes }: PemBlock): string | undefined {
  if (type !== 'CERTIFICATE') return `has bad block type: ${type}`;
  if (hasHeaders) return 'has PEM block headers';
  try {
    return parseCertificate(bytes).isAuthority ? undefined : 'does not have the CA bit set';
  } catch (error) {
    if (!(error instanceof X509Error)) throw error;
    return 'does not parse as X.509';
  }
}

/** A bundle is the certificates of one or more authorities, each given once. */
export function* checkTrustAnchors(bundle: string, check: Check): Steps {
  if (!check.maxBytes(bundle, MAX_BYTES)) return;
  const refuse = (why: string): void => check.invalid('<value omitted>', why);
  const places = new Map<string, number[]>();
  let isSound = true;
  for (const [index, block] of readPem(bundle).entries()) {
    const problem = problemOf(block);
    if (problem) refuse(`entry ${index} ${problem}`);
    isSound &&= !problem;
    const key = block.bytes.toString('latin1');
    places
      .set(key, places.get(key) ?? [])
      .get(key)
      ?.push(index);
    yield;
  }
  if (!isSound) return;
  if (places.size === 0) refuse('at least one trust anchor must be provided');
  for (const indices of places.values())
    if (indices.length > 1) refuse(`duplicate trust anchor (indices [${indices.join(' ')}])`);
}
