import {
  CredentialError,
  type CredentialNotes,
  type ObjectIdentity,
  type TokenAuthenticator,
  type TokenSubject,
} from '../contracts/tokens.ts';
import { AUTHENTICATED, serviceAccountUserName, type User } from '../contracts/user.ts';
import type { View, Views } from '../contracts/views.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { isObject, type JsonObject } from '../machinery/json/value.ts';
import type { Eventually, KubeObject } from '../machinery/object.ts';
import type { Features } from '../releases/features.ts';
import { CREDENTIAL_ID } from './client-certificate.ts';
import { type ServiceAccountKeys, withSigner } from './service-account-keys.ts';
import { readToken, type SigningKey } from './signing-keys.ts';

/** For clocks that differ, and for a pod that is still shutting down. */
const LEEWAY_MS = 60_000;
const MAX_REMEMBERED = 10_000;
/** The end of its signature. Hashing a whole token took a twentieth of the time of a get. */
const keyOf = (token: string): string => token.slice(-32);

interface Verified {
  readonly subject: TokenSubject;
  readonly user: User;
  readonly audiences: readonly string[];
  /** In milliseconds since 1970. */
  readonly notBefore: number;
  readonly expiresAt: number;
  /** When it would have expired, had its life not been extended for programs that never read it again. */
  readonly staleAt: number;
}

export interface ServiceAccountTokenOptions {
  readonly issuers: readonly string[];
  readonly keys: ServiceAccountKeys;
  /** Those of a token that names none. */
  readonly audiences: readonly string[];
  readonly views: Views;
  readonly features: Features;
}

export const serviceAccountGroups = (namespace: string): string[] => [
  'system:serviceaccounts',
  `system:serviceaccounts:${namespace}`,
];

const listAudiences = (audiences: readonly string[]): string => `[${audiences.map(quote).join(' ')}]`;

/** A token's signature is checked once. Its time, and the objects that it stands for, are checked on every use. */
export class ServiceAccountTokens implements TokenAuthenticator {
  private readonly verified = new Map<string, Verified & { readonly token: string; readonly key: SigningKey }>();
  private readonly accounts: View<KubeObject>;

  constructor(private readonly options: ServiceAccountTokenOptions) {
    this.accounts = options.views.of('v1', 'serviceaccounts');
  }

  authenticate(
    token: string,
    asked: readonly string[],
    notes?: CredentialNotes,
  ): ReturnType<TokenAuthenticator['authenticate']> {
    const known = this.verified.get(keyOf(token));
    if (known?.token === token && this.options.keys.verifying.includes(known.key))
      return this.accept(known, asked, notes);
    const verified = this.verify(token);
    if (verified instanceof Promise) return verified.then((found) => this.accept(found, asked, notes));
    return verified && this.accept(verified, asked, notes);
  }

  private accept(
    verified: Verified,
    asked: readonly string[],
    notes?: CredentialNotes,
  ): ReturnType<TokenAuthenticator['authenticate']> {
    const audiences = asked.filter((audience) => verified.audiences.includes(audience));
    if (audiences.length === 0) {
      throw new CredentialError(
        `token audiences ${listAudiences(verified.audiences)} is invalid for the target audiences ${listAudiences(asked)}`,
      );
    }
    const now = Date.now();
    if (now - LEEWAY_MS > verified.expiresAt) throw new CredentialError('service account token has expired');
    if (now + LEEWAY_MS < verified.notBefore) throw new CredentialError('service account token is not valid yet');
    if (now > verified.staleAt) {
      const late = `seconds after warning threshold: ${Math.floor((now - verified.staleAt) / 1000)}`;
      notes?.annotate('authentication.k8s.io/stale-token', `subject: ${verified.user.name}, ${late}`);
    }

    try {
      this.requireObjects(verified.subject);
    } catch (error) {
      // Another server may only just have made the token's pod.
      const catchingUp = this.options.views.catchUp();
      if (!catchingUp) throw error;
      return catchingUp
        .then(() => this.requireObjects(verified.subject))
        .then(() => ({ user: verified.user, audiences }));
    }
    return { user: verified.user, audiences };
  }

  private requireObjects({ namespace, serviceaccount, pod, secret, node }: TokenSubject): void {
    const { views } = this.options;
    requireAccount(this.accounts, serviceaccount, namespace);
    if (secret) requireObject('secret', views.of('v1', 'secrets'), secret, namespace);
    if (pod) requireObject('pod', views.of('v1', 'pods'), pod, namespace);
    else if (node && !this.options.features.has('ServiceAccountTokenNodeBindingValidation'))
      throw new CredentialError(
        'token is bound to a Node object but the ServiceAccountTokenNodeBindingValidation feature gate is disabled',
      );
    else if (node) requireObject('node', views.of('v1', 'nodes'), node, '');
  }

  private verify(token: string): Eventually<Verified> | undefined {
    const read = readToken(token);
    if (typeof read?.claims.iss !== 'string' || !this.options.issuers.includes(read.claims.iss)) return undefined;
    return withSigner(this.options.keys, read, (key) => {
      const verified = readClaims(read.claims, this.options);
      if (this.verified.size >= MAX_REMEMBERED) this.verified.delete(this.verified.keys().next().value as string);
      this.verified.set(keyOf(token), { ...verified, token, key });
      return verified;
    });
  }
}

const isLongDeleted = ({ deletionTimestamp }: KubeObject['metadata']): boolean =>
  Boolean(deletionTimestamp && Date.parse(deletionTimestamp) < Date.now() - LEEWAY_MS);

function requireAccount(view: View<KubeObject>, { name, uid }: ObjectIdentity, namespace: string): void {
  const metadata = view.get(name, namespace)?.metadata;
  if (!metadata) throw new CredentialError(`serviceaccounts ${quote(name)} not found`);
  if (metadata.uid !== uid)
    throw new CredentialError(`service account UID (${metadata.uid}) does not match claim (${uid})`);
  if (isLongDeleted(metadata)) throw new CredentialError(`service account ${namespace}/${name} has been deleted`);
}

function requireObject(what: string, view: View<KubeObject>, { name, uid }: ObjectIdentity, namespace: string): void {
  const metadata = view.get(name, namespace)?.metadata;
  if (metadata && metadata.uid !== uid)
    throw new CredentialError(
      `${what} UID (${metadata.uid}) does not match service account ${what} ref claim (${uid})`,
    );
  if (!metadata || isLongDeleted(metadata)) throw new CredentialError('service account token has been invalidated');
}

function readClaims(
  claims: JsonObject,
  { audiences: defaultAudiences, features }: ServiceAccountTokenOptions,
): Verified {
  const { aud, exp, nbf, iat, jti, 'kubernetes.io': own } = claims;
  if (!isObject(own) || typeof own.namespace !== 'string' || !isObject(own.serviceaccount)) {
    throw new CredentialError('service account token names no service account');
  }
  if ([exp, nbf, iat].some((time) => typeof (time ?? 0) !== 'number'))
    throw new CredentialError('a time is not a number');
  const subject = own as unknown as TokenSubject;
  const { namespace, serviceaccount, pod } = subject;
  const node = !pod || features.has('ServiceAccountTokenPodNodeInfo') ? subject.node : undefined;
  const extra = Object.entries({
    [CREDENTIAL_ID]: features.has('ServiceAccountTokenJTI') && jti && `JTI=${jti}`,
    'authentication.kubernetes.io/node-name': node?.name,
    'authentication.kubernetes.io/node-uid': node?.uid,
    'authentication.kubernetes.io/pod-name': pod?.name,
    'authentication.kubernetes.io/pod-uid': pod?.uid,
  }).flatMap(([key, value]) => (value ? [[key, [String(value)]] as const] : []));
  const audiences = [aud ?? []].flat().map(String);
  return {
    subject,
    user: {
      name: serviceAccountUserName(namespace, serviceaccount.name),
      uid: serviceaccount.uid,
      groups: [...serviceAccountGroups(namespace), AUTHENTICATED],
      extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
    },
    audiences: audiences.length > 0 ? audiences : defaultAudiences,
    notBefore: Math.max(Number(nbf) || 0, Number(iat) || 0) * 1000,
    expiresAt: exp === undefined ? Infinity : (Number(exp) || 0) * 1000,
    staleAt: (Number(own.warnafter) || Infinity) * 1000,
  };
}
