import type { Catalog } from '../releases/catalog.ts';
import type { Features } from '../releases/features.ts';
import type { Authorizer, RuleResolver } from './authorizer.ts';
import type { Client } from './client.ts';
import type { Tls } from './destination.ts';
import type { TokenAuthenticator, TokenIssuer } from './tokens.ts';
import type { Views } from './views.ts';

/** The flags that change how objects are treated. */
export interface Settings {
  readonly allowPrivileged: boolean;
  readonly eventTtlMs: number;
  /** One CIDR, or one of each family with the primary first. */
  readonly serviceIpRanges: readonly string[];
  readonly nodePortRange: { readonly first: number; readonly last: number };
  /** For the Service "kubernetes". */
  readonly ownNodePort?: number;
  readonly keepsOwnEndpoints: boolean;
  readonly notReadyTolerationSeconds: number;
  readonly unreachableTolerationSeconds: number;
}

export interface KubeletAccess {
  /** The types of a node's addresses, best first. */
  readonly addressTypes: readonly string[];
  /** For a node that does not say its kubelet's. */
  readonly defaultPort: number;
  /** As its files are now. */
  readonly tls: Tls;
  /** In each direction of each upgraded connection, a proxy's too. Zero for no limit. */
  readonly maxBytesPerSecond: number;
}

/** What the rest of the server offers to kinds, admission plugins and controllers. */
export interface Environment {
  readonly catalog: Catalog;
  /** The feature gates that are open. */
  readonly features: Features;
  readonly settings: Settings;
  readonly views: Views;
  readonly kubelets: KubeletAccess;
  readonly client: Client;
  readonly authorizer: Authorizer;
  readonly rules: RuleResolver;
  readonly tokenIssuer: TokenIssuer;
  readonly tokenAuthenticator: TokenAuthenticator;
  /** Why the store refuses writes, if it does. */
  storageProblem(): string | undefined;
  /** What `make` gave when this server first asked: a home for an index that lives as long as the server. */
  once<T>(make: (env: Environment) => T): T;
}
