// A signer answers once: it issues a certificate for the key that was asked for, or it refuses. Import this on demand.

import type { PodCertificateRequest as Request } from '#catalog/types/certificates.v1beta1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { readPem } from '../../machinery/pem.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { type Certificate, parseCertificate } from '../../machinery/x509/certificate.ts';
import type { Features } from '../../releases/features.ts';
import { HOUR } from './pod-certificate-rules.ts';
import { ifSound, refuse, requestedKey } from './pod-request-spec.ts';

const OUTCOMES = ['Issued', 'Denied', 'Failed'];
const MINUTE_MS = 60_000;

const ATOMS = /[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*/.source;
const ADDRESS = `(?:${ATOMS}|"(?:[^"\\\\]|\\\\.)+")@(?:${ATOMS}|\\[[\\d.:A-Fa-f]+\\])`;
/** RFC 5322, without its comments and groups. */
const MAILBOX = new RegExp(`^(?:${ADDRESS}|[^<>@]*<${ADDRESS}>)$`);

/** `check` stands at the status, and has no causes yet. */
export function checkPodRequestStatus(request: Request, check: Check, old: Request, features: Features): void {
  const { conditions = [], ...others } = request.status;
  let outcomes = 0;
  for (const [index, { type, status }] of conditions.entries()) {
    // Kubernetes writes a dot before this index.
    const at = check.at(`conditions.[${index}]`);
    if (!at.at('type').oneOf(type, OUTCOMES)) continue;
    at.at('type').holds(
      ++outcomes === 1,
      type,
      'There may be at most one condition with type "Issued", "Denied", or "Failed"',
    );
    at.at('status').oneOf(status, ['True']);
  }
  checkConditions(conditions, check.at('conditions'), features);
  if (check.failed || deepEqual(request.status, old.status)) return;

  const outcome = conditions[0]?.type;
  if (old.status.conditions) refuse(check, 'immutable after PodCertificateRequest is issued, denied, or failed');
  else if (!outcome) refuse(check, 'status is immutable unless transitioning to "Issued", "Denied", or "Failed"');
  else if (outcome === 'Issued') checkIssued(request, check);
  else if (Object.values(others).some(Boolean))
    refuse(check, 'non-condition status fields must be empty when denying or failing the PodCertificateRequest');
}

/** The first fault is the only one that is reported. */
function checkIssued(request: Request, check: Check): void {
  const chain = request.status.certificateChain ?? '';
  const at = check.at('certificateChain');
  if (!at.maxBytes(chain, 100 << 10)) return;
  const [first, ...others] = readPem(chain);
  const leaf = first && ifSound(() => parseCertificate(first.bytes));
  if (!first) at.invalid(chain, 'issued certificate chain must contain at least one certificate');
  else if (first.type !== 'CERTIFICATE')
    at.invalid(chain, 'issued certificate chain must consist entirely of CERTIFICATE PEM blocks');
  else if (!leaf) at.invalid(chain, 'leaf certificate does not parse as valid X.509');
  else {
    checkNames(leaf, at);
    const isForKey = requestedKey(request.spec)?.der.equals(leaf.key.der) ?? false;
    if (at.holds(isForKey, chain, 'leaf certificate was not issued to the requested public key'))
      checkTimes(request, leaf, check);
  }
  for (const { type, bytes } of others) {
    if (check.failed) return;
    // The misspelling is Kubernetes' own.
    if (type !== 'CERTIFICATE')
      at.invalid(chain, 'issued certificate chain must consist entirely of CERTFICATE PEM blocks');
    else if (!ifSound(() => parseCertificate(bytes)))
      at.invalid(chain, 'intermediate certificate does not parse as valid X.509');
  }
}

function checkNames({ alternativeNames = [] }: Certificate, check: Check): void {
  for (const { type, text } of alternativeNames) {
    if (type === 'email address')
      check.holds(MAILBOX.test(text.trim()), text, 'leaf certificate should not contain invalid EmailAddress');
    if (type !== 'DNS name') continue;
    check.holds(text !== '', text, 'leaf certificate should not contain empty DNSName');
    check.holds(!text.includes('..'), text, "leaf certificate's DNSName should not contain '..'");
    check.holds(
      !text.startsWith('.') && !text.endsWith('.'),
      text,
      "leaf certificate's DNSName should not start or end with '.'",
    );
  }
}

function checkTimes({ spec, status }: Request, leaf: Certificate, check: Check): void {
  const { notBefore = '', notAfter = '', beginRefreshAt = '' } = status;
  for (const field of ['notBefore', 'notAfter'] as const)
    check.at(field).present(status[field], 'must be present and consistent with the issued certificate');
  check
    .at('beginRefreshAt')
    .present(beginRefreshAt, 'must be present and in the range [notbefore+10min, notafter-10min]');
  if (check.failed) return;

  const [seconds, most] = [(leaf.notAfter - leaf.notBefore) / 1000, spec.maxExpirationSeconds ?? 0];
  const nanoseconds = BigInt(Math.round(seconds)) * 10n ** 9n;
  const refresh = Date.parse(beginRefreshAt);
  const rules: [holds: boolean, field: string, value: unknown, why: string][] = [
    [
      Date.parse(notBefore) === leaf.notBefore,
      'notBefore',
      notBefore,
      'must be set to the NotBefore time encoded in the leaf certificate',
    ],
    [
      Math.abs(leaf.notBefore - Date.now()) < 5 * MINUTE_MS,
      'notBefore',
      notBefore,
      "must be set to within 5 minutes of kube-apiserver's current time",
    ],
    [
      Date.parse(notAfter) === leaf.notAfter,
      'notAfter',
      notAfter,
      'must be set to the NotAfter time encoded in the leaf certificate',
    ],
    [seconds >= HOUR, 'certificateChain', nanoseconds, 'leaf certificate lifetime must be >= 1 hour'],
    [
      seconds <= most,
      'certificateChain',
      nanoseconds,
      `leaf certificate lifetime must be <= spec.maxExpirationSeconds (${most})`,
    ],
    [
      refresh >= leaf.notBefore + 10 * MINUTE_MS,
      'beginRefreshAt',
      beginRefreshAt,
      'must be at least 10 minutes after status.notBefore',
    ],
    [
      refresh <= leaf.notAfter - 10 * MINUTE_MS,
      'beginRefreshAt',
      beginRefreshAt,
      'must be at least 10 minutes before status.notAfter',
    ],
  ];
  for (const [holds, field, value, why] of rules) if (!check.at(field).holds(holds, value, why)) return;
}
