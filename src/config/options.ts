import type { SecureVersion } from 'node:tls';
import type { Rotation } from '../audit/log-file.ts';
import type { Delivery } from '../audit/queue.ts';
import type { FrontProxyHeaders } from '../authn/front-proxy.ts';
import type { WebhookSettings } from '../authz/webhook.ts';
import type { KubeletAccess, Settings } from '../contracts/environment.ts';
import type { Logger } from '../observability/log.ts';
import type { RequestHooks } from '../pipeline/handler-chain.ts';
import type { Release } from '../releases/catalog.ts';
import type { Source } from './read-source.ts';
import type { StorageOptions } from './storage-options.ts';
import type { TrafficOptions } from './traffic.ts';

export interface NamedCertificate {
  readonly certificate: Source;
  readonly key: Source;
  /** If there are none, those in the certificate. */
  readonly names: readonly string[];
}

export interface TokenWebhookOptions {
  readonly kubeconfig: Source;
  readonly version: string;
  readonly cacheMs: number;
}

export interface AuthorizationWebhookOptions extends Pick<WebhookSettings, 'version' | 'allowedMs' | 'refusedMs'> {
  readonly kubeconfig: Source;
}

export interface OidcOptions {
  readonly issuerUrl: string;
  readonly clientId: string;
  readonly ca?: Source;
  readonly algorithms: readonly string[];
  readonly usernameClaim: string;
  /** `-` is none. By default the issuer and `#`, unless the claim is `email`. */
  readonly usernamePrefix?: string;
  readonly groupsClaim?: string;
  readonly groupsPrefix?: string;
  readonly requiredClaims: readonly (readonly [name: string, value: string])[];
}

export interface AuditOptions {
  readonly policy: Source;
  /** The path `-` is standard output. */
  readonly file?: Delivery & Rotation & { readonly path: string };
  readonly webhook?: Delivery & { readonly kubeconfig: Source; readonly firstPauseMs: number };
}

/** All that a server is made from. Every way of starting one builds this. */
export interface Options {
  readonly log: Logger;
  /** The release of Kubernetes to be, such as `1.28`. By default `CURRENT_RELEASE`. */
  readonly release?: Release;
  /** Go back to that release even if it lacks some of what is stored. */
  readonly forcesDowngrade?: boolean;
  /** For `/flagz`: the parsed flags that all this was made from, if it was. */
  readonly flags?: Readonly<Record<string, unknown>>;
  /** Feature gates to open or close. */
  readonly gates?: ReadonlyMap<string, boolean>;
  /** Built-in APIs to turn on or off, as `--runtime-config` names them. */
  readonly apis?: ReadonlyMap<string, boolean>;
  readonly serving: {
    readonly bindAddress: string;
    /** The first that is free is taken. 0 is any. */
    readonly ports: readonly number[];
    /** The address that clients are told. By default the one that is bound. */
    readonly advertiseAddress?: string;
    readonly certificate: Source;
    readonly key: Source;
    /** The certificate and the key are made, unless their files exist. */
    readonly isSelfSigned?: boolean;
    /** The host in URLs that clients are given. By default the advertised address. */
    readonly externalHost?: string;
    readonly named?: readonly NamedCertificate[];
    readonly minVersion?: SecureVersion;
    /** In OpenSSL's syntax. */
    readonly ciphers?: string;
    /** The groups for key exchange, in the same. */
    readonly curves?: string;
    readonly isHttp1Only?: boolean;
    /** How long a server that is told to stop goes on serving. */
    readonly shutdownDelayMs?: number;
    /** The time over which it may then spread the ends of watches. */
    readonly watchGraceMs?: number;
  };
  /** How often certificates and configuration files are checked for changes. */
  readonly reloadIntervalMs?: number;
  readonly storage: StorageOptions;
  readonly traffic?: TrafficOptions;
  readonly authentication: {
    /** By default what `configuration` says, or else true. */
    readonly anonymous?: boolean;
    /** An AuthenticationConfiguration. */
    readonly configuration?: Source;
    readonly oidc?: OidcOptions;
    readonly tokenFile?: Source;
    readonly tokenWebhook?: TokenWebhookOptions;
    readonly clientCa?: Source;
    readonly frontProxy?: FrontProxyHeaders & { readonly ca: Source };
    readonly bootstrapTokens: boolean;
    /** By default the issuers. */
    readonly audiences?: readonly string[];
    readonly serviceAccounts: {
      /** The first issues, and all are accepted. */
      readonly issuers: readonly string[];
      readonly signingKey: Source;
      readonly verifyingKeys: readonly Source[];
      /** The Unix socket of an external signer, which takes the place of those two. */
      readonly signerSocket?: string;
      readonly maxSeconds?: number;
      readonly extendsProjected: boolean;
      /** Unless this is false, a legacy token is valid only while its Secret and its account exist. */
      readonly lookup?: boolean;
      /** Where others are told to fetch the verifying keys. */
      readonly jwksUri?: string;
    };
  };
  readonly authorization: {
    readonly modes: readonly string[];
    /** An AuthorizationConfiguration, which takes the place of all else here. */
    readonly configuration?: Source;
    /** For the mode ABAC. */
    readonly policies?: Source;
    /** For the mode Webhook. */
    readonly webhook?: AuthorizationWebhookOptions;
  };
  readonly admission: {
    readonly enable: readonly string[];
    readonly disable: readonly string[];
    readonly configuration?: Source;
  };
  /** Collect garbage, finish deleting namespaces and so on, since no controller manager does. */
  readonly housekeeping?: boolean;
  readonly audit?: AuditOptions;
  /** A TracingConfiguration. */
  readonly tracing?: Source;
  /** What the server shows to aggregated API servers. */
  readonly proxyClient?: { readonly certificate: Source; readonly key: Source };
  readonly kubelets?: KubeletOptions;
  /** An EgressSelectorConfiguration. */
  readonly egress?: Source;
  /** Webhooks and APIServices are dialled at an endpoint of their Service, not at its cluster IP. */
  readonly routesToEndpoints?: boolean;
  readonly settings: Settings;
  readonly hooks?: RequestHooks;
}

export interface KubeletOptions extends Partial<Omit<KubeletAccess, 'tls'>> {
  readonly client?: { readonly certificate: Source; readonly key: Source };
  readonly ca?: Source;
}
