import type {
  CertificateSigningRequestCondition as Condition,
  CertificateSigningRequest as Request,
  CertificateSigningRequestSpec as Spec,
} from '#catalog/types/certificates.v1.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { readPem } from '../../machinery/pem.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { readCertificate } from '../../machinery/x509/certificate.ts';
import { Der } from '../../machinery/x509/der.ts';
import type { Features } from '../../releases/features.ts';
import { reportsDeclared } from '../declared-rules.ts';

export const DECISIONS = ['Approved', 'Denied'];
const FINAL_CONDITIONS = [...DECISIONS, 'Failed'];

// biome-ignore format: a table
const USAGES = [
  'any', 'cert sign', 'client auth', 'code signing', 'content commitment', 'crl sign', 'data encipherment',
  'decipher only', 'digital signature', 'email protection', 'encipher only', 'ipsec end system', 'ipsec tunnel',
  'ipsec user', 'key agreement', 'key encipherment', 'microsoft sgc', 'netscape sgc', 'ocsp signing', 's/mime',
  'server auth', 'signing', 'timestamping',
];

export const conditionsOfType = ({ status }: Request, wanted: string): Condition[] =>
  status.conditions?.filter(({ type }) => type === wanted) ?? [];

/** `writes` is the part of the status that this way of writing may change. */
export async function checkSigningRequest(
  request: Request,
  check: Check,
  old: Request | undefined,
  writes: 'nothing' | 'certificate' | 'decision',
  features: Features,
): Promise<void> {
  // An update keeps the spec as it was.
  if (!old) return checkSpec(request.spec, check.at('spec'));

  const atConditions = check.at('status.conditions');
  checkConditions(request, old, atConditions, features);
  for (const type of FINAL_CONDITIONS) {
    const added = conditionsOfType(request, type).length - conditionsOfType(old, type).length;
    if (added < 0) atConditions.forbidden(`updates may not remove a condition of type "${type}"`);
    if (added > 0 && type !== 'Failed' && writes !== 'decision')
      atConditions.forbidden(`updates may not add a condition of type "${type}"`);
  }

  const { certificate } = request.status;
  if (certificate === old.status.certificate) return;
  const hadValid = !certificateProblem(old.status.certificate);
  const problem = hadValid && certificateProblem(certificate);
  if (problem) check.at('status.certificate').invalid('<certificate data>', problem);
  if (old.status.certificate)
    check.at('status.certificate').forbidden('updates may not modify existing certificate content');
}

async function checkSpec({ request, usages, signerName, expirationSeconds }: Spec, check: Check): Promise<void> {
  const { certificateRequestProblem } = await import('../../kind-helpers/certificate-request.ts');
  const problem = certificateRequestProblem(request);
  if (problem) check.at('request').invalid(request, problem);

  const seen = new Set<string>();
  check.at('usages').present(usages);
  check.at('usages').each(usages, (usage, at) => {
    at.oneOf(usage, USAGES);
    at.unique(usage, seen);
  });
  if (signerName === 'kubernetes.io/legacy-unknown')
    check.at('signerName').invalid(signerName, 'the legacy signerName is not allowed via this API version');
  else if (check.at('signerName').present(signerName)) checkSignerName(signerName, check.at('signerName'));
  if (expirationSeconds !== undefined && expirationSeconds < 600)
    check
      .at('expirationSeconds')
      .invalid(expirationSeconds, 'may not specify a duration less than 600 seconds (10 minutes)');
}

/** The problems of the first bad label. */
const dottedLabels =
  (format: Format): Format =>
  (text) => {
    const bad = text.split('.').find((label) => format(label).length > 0);
    return bad === undefined ? [] : format(bad).map((problem) => `validating label ${quote(bad)}: ${problem}`);
  };

export function checkSignerName(name: string, check: Check): void {
  const [domain = '', path, more] = name.split('/', 3);
  const form = "must be a fully qualified domain and path of the form 'example.com/signer-name'";
  if (!check.holds(path !== undefined && more === undefined, name, form)) return;
  check.maxBytes(domain, 253);
  check.matches(domain, dottedLabels(dnsLabel));
  check.holds(domain.includes('.'), domain, 'should be a domain with at least two segments separated by dots');
  check.matches(path, dottedLabels(dnsSubdomain));
  check.maxBytes(name, 571);
}

/** The decisions as kube-apiserver's generated validation names them. */
const DECLARED = DECISIONS.map((type) => `Conditions[{"type": "${type}"}]`);

/** An object from before a rule was made may go on breaking it. */
function checkConditions({ status }: Request, old: Request, check: Check, features: Features): void {
  const oldTypes = new Set(old.status.conditions?.map(({ type }) => type));
  const hadDuplicates = oldTypes.size < (old.status.conditions?.length ?? 0);
  const hadBothDecisions = DECISIONS.every((type) => oldTypes.has(type));
  const isDeclared = reportsDeclared(features) && features.has('ExclusiveDecisionsUnplaced');
  if (
    isDeclared &&
    !hadBothDecisions &&
    DECISIONS.every((type) => status.conditions?.some((each) => each.type === type))
  )
    check.invalid(`{${DECLARED.join(', ')}}`, `must specify at most one of: \`${DECLARED.join('`, `')}\``);
  const seen = new Set<string>();
  check.each(status.conditions, ({ type, status: value }, at) => {
    if (!oldTypes.has('')) at.at('type').present(type);
    if (at.at('status').present(value))
      at.at('status').oneOf(value, FINAL_CONDITIONS.includes(type) ? ['True'] : ['False', 'True', 'Unknown']);
    if (
      !hadBothDecisions &&
      !isDeclared &&
      DECISIONS.includes(type) &&
      seen.has(type === 'Denied' ? 'Approved' : 'Denied')
    )
      (features.has('ExclusiveDecisionsUnplaced') ? check : at.at('type')).invalid(
        type,
        'Approved and Denied conditions are mutually exclusive',
      );
    if (hadDuplicates) seen.add(type);
    else at.at('type').unique(type, seen);
  });
}

function certificateProblem(certificate: string | undefined): string | undefined {
  if (!certificate) return undefined;
  const blocks = readPem(Buffer.from(certificate, 'base64').toString('latin1'));
  for (const { type, hasHeaders, bytes } of blocks) {
    if (type !== 'CERTIFICATE') return `only CERTIFICATE PEM blocks are allowed, found ${quote(type)}`;
    if (hasHeaders) return 'no PEM block headers are permitted';
    if (bytes.length === 0) return 'found CERTIFICATE PEM block containing 0 certificates';
    try {
      new Der(bytes).all(readCertificate);
    } catch (error) {
      return messageOf(error);
    }
  }
  return blocks.length > 0 ? undefined : 'must contain at least one CERTIFICATE PEM block';
}
