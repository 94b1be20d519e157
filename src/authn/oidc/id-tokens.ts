import { CredentialError } from '../../contracts/tokens.ts';
import type { User } from '../../contracts/user.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { deepEqual, getOwn, isObject, type JsonObject } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import type { Egress } from '../../net/egress/egress.ts';
import type { Family } from '../../observability/metrics.ts';
import type { Features } from '../../releases/features.ts';
import { ExpiringCache } from '../../webhooks/expiring-cache.ts';
import { withAuthenticated } from '../authenticator.ts';
import { CREDENTIAL_ID } from '../client-certificate.ts';
import { readToken } from '../signing-keys.ts';
import type { FromClaims } from './claims.ts';
import { getFrom, type Issuer, IssuerKeys } from './issuer-keys.ts';
import { keyMetrics } from './key-metrics.ts';
import { type ClaimSource, issuerOf, type StandardClaims, standardClaims } from './standard-claims.ts';

const NOT_BEFORE_LEEWAY_MS = 60_000;
const REMEMBER_MS = 10_000;
const SOURCE_KEYS_MS = 3_600_000;

/** An OpenID provider, and how its tokens become users. */
export interface Provider {
  readonly issuer: Issuer;
  /** A token must be for one of these. */
  readonly audiences: readonly string[];
  readonly algorithms: readonly string[];
  readonly claimRules: readonly FromClaims<void>[];
  readonly username: FromClaims<string>;
  readonly groups?: FromClaims<string[]>;
  /** The claim that `groups` reads, which a token may say is kept elsewhere. */
  readonly groupsClaim?: string;
  readonly uid?: FromClaims<string>;
  readonly extra?: readonly (readonly [key: string, values: FromClaims<string[]>])[];
  readonly userRules?: readonly ((user: User) => void)[];
}

interface Verified extends StandardClaims {
  readonly claims: JsonObject;
}

async function verify(token: string, keys: IssuerKeys, provider: Provider): Promise<Verified> {
  const claims: unknown = JSON.parse(Buffer.from(await keys.verify(token, provider.algorithms)).toString());
  if (!isObject(claims)) throw new Error('malformed jwt');
  const standard = standardClaims(claims);
  if (standard.issuer !== keys.issuer.url) throw new Error('id token issued by a different provider');
  if (!standard.audiences.some((each) => provider.audiences.includes(each)))
    throw new Error('the token is for another audience');
  if (standard.expiresAt < Date.now()) throw new Error('token is expired');
  if (standard.notBefore > Date.now() + NOT_BEFORE_LEEWAY_MS) throw new Error('token is not valid yet');
  return { ...standard, claims };
}

function userFrom(claims: JsonObject, provider: Provider, features: Features): User {
  for (const rule of provider.claimRules) rule(claims);
  const name = provider.username(claims);
  if (!name) throw new Error('the username is empty');
  const extra = (provider.extra ?? [])
    .map(([key, values]): [string, string[]] => [key, values(claims)])
    .filter(([, values]) => values.length > 0);
  if (typeof claims.jti === 'string' && claims.jti && features.has('IdTokenCredentialId'))
    extra.push([CREDENTIAL_ID, [`JTI=${claims.jti}`]]);
  const user = {
    name,
    uid: provider.uid?.(claims),
    groups: provider.groups?.(claims) ?? [],
    extra: extra.length > 0 ? Object.fromEntries(extra) : undefined,
  };
  for (const rule of provider.userRules ?? []) rule(user);
  return { ...user, groups: withAuthenticated(user.groups) };
}

/** Accepts the ID tokens of some providers. */
export class IdTokens {
  private readonly byIssuer = new Map<string, { provider: Provider; keys: IssuerKeys }>();
  private readonly unproved: IssuerKeys[] = [];
  private readonly users = new ExpiringCache<User>();
  /** Of those who sign distributed claims, by the provider that points to them and their own URL. */
  private readonly sourceKeys = new ExpiringCache<IssuerKeys>();

  /** The keys that `earlier` has stay in use, so that a reload locks nobody out while a provider is down. */
  constructor(
    providers: readonly Provider[],
    private readonly egress: Egress,
    private readonly features: Features,
    earlier?: IdTokens,
  ) {
    for (const provider of providers) {
      const { issuer } = provider;
      const known = earlier?.byIssuer.get(issuer.url)?.keys;
      const keys = known && deepEqual(asJson(known.issuer), asJson(issuer)) ? known : new IssuerKeys(egress, issuer);
      if (keys !== known) this.unproved.push(keys);
      this.byIssuer.set(issuer.url, { provider, keys });
    }
  }

  /** Rejects unless each provider that is new, or is reached in a new way, gives its keys. */
  async requireReachable(): Promise<void> {
    await Promise.all(this.unproved.map((keys) => keys.requireReachable()));
  }

  metrics(serverId: string): Family[] {
    return keyMetrics(
      [...this.byIssuer.values()].map(({ keys }) => keys),
      serverId,
    );
  }

  userOf(token: string): User | Promise<User> | undefined {
    const known = this.users.get(token);
    if (known) return known;
    const read = readToken(token);
    const found = read && this.byIssuer.get(issuerOf(read.claims));
    return found && this.authenticate(token, found.provider, found.keys);
  }

  private async authenticate(token: string, provider: Provider, keys: IssuerKeys): Promise<User> {
    try {
      const { claims, distributed, expiresAt } = await verify(token, keys, provider);
      const { groupsClaim: name } = provider;
      const isElsewhere = name && getOwn(claims, name) === undefined && claims._claim_names !== undefined;
      if (isElsewhere && claims._claim_sources === undefined) throw new Error('no claim sources');
      const source = isElsewhere ? distributed.get(name) : undefined;
      const fetched = name && source?.endpoint ? await this.distributedClaim(name, source, provider) : {};
      const user = userFrom({ ...claims, ...fetched }, provider, this.features);
      this.users.set(token, user, Math.min(REMEMBER_MS, expiresAt - Date.now()));
      return user;
    } catch (error) {
      throw new CredentialError(`oidc: ${messageOf(error)}`);
    }
  }

  /** The source answers with a token of its own. If it fails, the user is refused and not left without groups. */
  private async distributedClaim(name: string, source: ClaimSource, provider: Provider): Promise<JsonObject> {
    const { status, text } = await getFrom(this.egress, provider.issuer, source.endpoint, source.accessToken);
    const token = text.trim();
    const read = status >= 200 && status < 300 && readToken(token);
    if (!read) throw new Error(`the source of the distributed claim ${name} answered ${status} and gave no token`);
    const url = issuerOf(read.claims);
    const id = `${provider.issuer.url} ${url}`;
    const { authorities, network } = provider.issuer;
    const issuer = url === provider.issuer.url ? provider.issuer : { url, authorities, network };
    const keys = this.sourceKeys.get(id) ?? new IssuerKeys(this.egress, issuer);
    this.sourceKeys.set(id, keys, SOURCE_KEYS_MS);
    const value = getOwn((await verify(token, keys, provider)).claims, name);
    if (value === undefined) throw new Error(`the source of the distributed claim ${name} did not give it`);
    return { [name]: value };
  }
}
