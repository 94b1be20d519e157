// Whom a pod's certificate is for, and the proof that the kubelet holds its key. Import this on demand.

import { constants, verify } from 'node:crypto';
import type { PodCertificateRequestSpec as Spec } from '#catalog/types/certificates.v1beta1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import { Der, X509Error } from '../../machinery/x509/der.ts';
import { PublicKey } from '../../machinery/x509/public-key.ts';
import { type CertificateRequest, parseRequest } from '../../machinery/x509/request.ts';
import { checkSignature } from '../../machinery/x509/signature.ts';
import type { Features } from '../../releases/features.ts';
import { checkUserAnnotations, HOUR, longestLife } from './pod-certificate-rules.ts';
import { checkSignerName } from './signing-request-validation.ts';

const MAX_KEY_BYTES = 10 << 10;
const UNKNOWN_TYPE = 'unknown public key type; supported types are Ed25519, ECDSA, and RSA';

const bytesOf = (base64: string | null): Buffer => Buffer.from(base64 ?? '', 'base64');

/** Reports an invalid value without showing it. */
export const refuse = (check: Check, why: string): void => check.report('FieldValueInvalid', 'Invalid value', why);

/** What `read` gives, unless X.509 refuses it. */
export function ifSound<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof X509Error) return undefined;
    throw error;
  }
}

function readStub({ stubPKCS10Request }: Spec): CertificateRequest {
  const request = parseRequest(bytesOf(stubPKCS10Request));
  if (request.key.type) request.key.load();
  return request;
}

function readBareKey({ pkixPublicKey }: Spec): PublicKey {
  const from = new Der(bytesOf(pkixPublicKey));
  const key = new PublicKey(from.next().whole);
  if (!from.isAtEnd) throw new X509Error('x509: trailing data');
  key.load();
  return key;
}

export const requestedKey = (spec: Spec): PublicKey | undefined =>
  ifSound(() => (spec.stubPKCS10Request ? readStub(spec).key : readBareKey(spec)));

export function checkPodRequestSpec(spec: Spec, check: Check, features: Features): void {
  const { signerName, maxExpirationSeconds: seconds = 0, stubPKCS10Request, pkixPublicKey, proofOfPossession } = spec;
  if (check.at('signerName').present(signerName)) checkSignerName(signerName, check.at('signerName'));
  checkUserAnnotations(spec.unverifiedUserAnnotations ?? {}, check.at('unverifiedUserAnnotations'));
  for (const whose of ['pod', 'serviceAccount', 'node'] as const) {
    const uid = spec[`${whose}UID`];
    check.at(`${whose}Name`).matches(spec[`${whose}Name`], dnsSubdomain);
    check.at(`${whose}UID`).holds(uid !== '', uid, 'must not be empty');
    check.at(`${whose}UID`).maxBytes(uid, 128);
  }
  const most = longestLife(signerName);
  check
    .at('maxExpirationSeconds')
    .holds(seconds >= HOUR && seconds <= most, seconds, `must be in the range [${HOUR}, ${most}]`);

  if (stubPKCS10Request && !pkixPublicKey && !proofOfPossession) checkStub(spec, check.at('stubPKCS10Request'));
  else if (!features.has('PodCertificateStubRequests') || (!stubPKCS10Request && pkixPublicKey && proofOfPossession))
    checkBareKey(spec, check.at('pkixPublicKey'), check.at('proofOfPossession'));
  else refuse(check, 'exactly one of (stubPKCS10Request) or (pkixPublicKey, proofOfPossession) must be set');
}

function fits(base64: string | null, check: Check): boolean {
  const isShort = Buffer.byteLength(base64 ?? '', 'base64') <= MAX_KEY_BYTES;
  if (!isShort) check.tooLong(MAX_KEY_BYTES);
  return isShort;
}

/** `curves` is how the message names those that are allowed. */
function isStrong(key: PublicKey, check: Check, curves: string): boolean {
  if (key.rsa) {
    const bits = Math.ceil(key.rsa.bits / 8) * 8;
    return check.holds(
      bits === 3072 || bits === 4096,
      `${bits}-bit modulus`,
      'RSA keys must have modulus size 3072 or 4096',
    );
  }
  const isWeak = key.load().asymmetricKeyDetails?.namedCurve === 'secp224r1';
  return check.holds(!isWeak, 'curve P-224', `elliptic public keys must use curve ${curves}`);
}

/** Only its key and signature count. What else it says is for the signer to judge. */
function checkStub(spec: Spec, check: Check): void {
  if (!fits(spec.stubPKCS10Request, check)) return;
  const request = ifSound(() => readStub(spec));
  if (!request) refuse(check, 'must be a valid PKCS#10 CSR');
  else if (!request.key.type) refuse(check, UNKNOWN_TYPE);
  else if (isStrong(request.key, check, 'P256, P384, or P521') && !isSelfSigned(request))
    refuse(check, 'invalid signature');
}

const isSelfSigned = (request: CertificateRequest): boolean =>
  ifSound(() => {
    checkSignature(request, request.key, true);
    return true;
  }) ?? false;

function checkBareKey(spec: Spec, atKey: Check, atProof: Check): void {
  if (!fits(spec.pkixPublicKey, atKey) || !fits(spec.proofOfPossession, atProof)) return;
  const key = ifSound(() => readBareKey(spec));
  if (!key) atKey.invalid(spec.pkixPublicKey, 'must be a valid PKIX-serialized public key');
  else if (!key.type) atKey.invalid(spec.pkixPublicKey, UNKNOWN_TYPE);
  else if (isStrong(key, atKey, 'P256 or P384') && !proves(key, spec))
    refuse(atProof, 'could not verify proof-of-possession signature');
}

/** The proof is a signature of the pod's UID. */
function proves(key: PublicKey, { podUID, proofOfPossession }: Spec): boolean {
  // Go takes no other exponent, and with 1 anybody could sign.
  if (key.rsa && (key.rsa.exponent < 3n || key.rsa.exponent >= 2n ** 31n)) return false;
  const padding = key.rsa && constants.RSA_PKCS1_PSS_PADDING;
  const hash = key.type === 'Ed25519' ? null : 'sha256';
  return verify(hash, Buffer.from(podUID), { key: key.load(), padding }, bytesOf(proofOfPossession));
}
