// The one judge of certificate chains, by the rules of Go's crypto/x509. OpenSSL's differ both ways: it takes a name
// from the common name, and it takes a leaf that has its CA's subject for one that signs itself.
import { quote } from '../errors/status-error.ts';
import { formatTime } from '../time.ts';
import type { Certificate } from './certificate.ts';
import { X509Error } from './der.ts';
import { checkHost } from './host-name.ts';
import { type Budget, checkNames, MAX_COMPARISONS } from './name-constraints.ts';
import { hasValidPolicies } from './policies.ts';
import { Pool } from './pool.ts';
import { checkSignature } from './signature.ts';

export interface Demands {
  /** Any of them ends a chain, whether or not it has signed itself. */
  readonly roots: Pool;
  readonly usage: keyof typeof USAGES;
  /** The name or address that a server must have. */
  readonly host?: string;
  /** In milliseconds since 1970. */
  readonly now: number;
}

type Chain = readonly Certificate[];

const USAGES = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' };
const ANY_USAGE = '2.5.29.37.0';
const MAX_SIGNATURE_CHECKS = 100;

function checkAlone({ hasUnhandled, notBefore, notAfter }: Certificate, now: number): void {
  if (hasUnhandled) throw new X509Error('x509: unhandled critical extension');
  if (now >= notBefore && now <= notAfter) return;
  const limit = now < notBefore ? `before ${formatTime(notBefore)}` : `after ${formatTime(notAfter)}`;
  throw new X509Error(`x509: certificate has expired or is not yet valid: current time ${formatTime(now)} is ${limit}`);
}

function checkSignedBy(certificate: Certificate, issuer: Certificate): void {
  // Before version 3 a certificate could not say that it is a CA's.
  if (!(issuer.isAuthority ?? issuer.version < 3) || issuer.forbidsSigning)
    throw new X509Error('x509: invalid signature: parent certificate cannot sign this kind of certificate');
  checkSignature(certificate, issuer.key);
}

function checkMayVouch(issuer: Certificate, isRoot: boolean, below: Chain, now: number, budget: Budget): void {
  checkAlone(issuer, now);
  const { nameConstraints, maxPathLength = Infinity } = issuer;
  if (nameConstraints)
    checkNames(
      nameConstraints,
      below.flatMap((each) => each.alternativeNames ?? []),
      budget,
    );
  if (!isRoot && !issuer.isAuthority)
    throw new X509Error('x509: certificate is not authorized to sign other certificates');
  if (below.length - 1 > maxPathLength) throw new X509Error('x509: too many intermediates for path length constraint');
}

/** CAs that have signed each other would otherwise make a chain without end. */
function isSameHolder(left: Certificate, right: Certificate): boolean {
  if (left.subject.id !== right.subject.id || !left.key.der.equals(right.key.der)) return false;
  const [names, others] = [left.alternativeNames, right.alternativeNames];
  if (!names || !others) return names === others;
  return (
    names.length === others.length &&
    names.every(({ type, text }, at) => type === others[at]?.type && text === others[at].text)
  );
}

function problemIn(check: () => void): X509Error | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof X509Error) return error;
    throw error;
  }
}

function unknownAuthority(hint?: { problem: X509Error; issuer: Certificate }): X509Error {
  const message = 'x509: certificate signed by unknown authority';
  if (!hint) return new X509Error(message);
  const { subject, serialNumber } = hint.issuer;
  const name = subject.commonName || (subject.organizations[0] ?? `serial:${serialNumber}`);
  return new X509Error(
    `${message} (possibly because of ${quote(hint.problem.message)} while trying to verify candidate authority certificate ${quote(name)})`,
  );
}

/** Every way from the leaf to a root. Throws if there is none. */
function chainsFrom(leaf: Certificate, intermediates: Pool, { roots, now }: Demands): Chain[] {
  const chains: Chain[] = [];
  const budget = { comparisons: MAX_COMPARISONS };
  let checksLeft = MAX_SIGNATURE_CHECKS;

  /** Adds to `chains`, and returns what to say if that stays empty. */
  function extend(below: Chain, top: Certificate): X509Error {
    let forged: Parameters<typeof unknownAuthority>[0];
    let problem: X509Error | undefined;
    for (const pool of [roots, intermediates]) {
      for (const issuer of pool.issuersOf(top)) {
        if (below.some((each) => isSameHolder(each, issuer))) continue;
        if (checksLeft-- <= 0)
          return new X509Error('x509: signature check attempts limit reached while verifying certificate chain');
        const unsigned = problemIn(() => checkSignedBy(top, issuer));
        if (unsigned) {
          forged ??= { problem: unsigned, issuer };
          continue;
        }
        problem = problemIn(() => checkMayVouch(issuer, pool === roots, below, now, budget));
        if (problem) continue;
        if (pool === roots) chains.push([...below, issuer]);
        else problem = extend([...below, issuer], issuer);
      }
    }
    return problem ?? unknownAuthority(forged);
  }

  const problem = extend([leaf], leaf);
  if (chains.length === 0) throw problem;
  return chains;
}

/** A CA that lists usages limits all below it to those. */
const allows = (chain: Chain, usage: string): boolean =>
  chain.every(
    ({ extendedUsages: usages = [] }) => !usages.length || usages.includes(usage) || usages.includes(ANY_USAGE),
  );

/**
 * Throws an X509Error unless `leaf` is to be trusted, with the help of any of `others`. Returns the last moment at
 * which it still is.
 */
export function verifyChain(leaf: Certificate, others: readonly Certificate[], demands: Demands): number {
  const { roots, usage, host, now } = demands;
  checkAlone(leaf, now);
  if (host !== undefined) checkHost(leaf, host);
  const candidates = roots.has(leaf) ? [[leaf]] : chainsFrom(leaf, new Pool(others), demands);
  const withPolicies = candidates.filter(hasValidPolicies);
  if (withPolicies.length === 0)
    throw new X509Error('x509: no valid chains built: all candidate chains have invalid policies');
  const chains = withPolicies.filter((chain) => allows(chain, USAGES[usage]));
  if (chains.length === 0) throw new X509Error('x509: certificate specifies an incompatible key usage');
  return Math.max(...chains.map((chain) => Math.min(...chain.map(({ notAfter }) => notAfter))));
}
