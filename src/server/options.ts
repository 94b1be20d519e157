import type { FrontProxyHeaders } from '../authn/front-proxy.ts';
import type { Settings } from '../contracts/environment.ts';
import type { Logger } from '../observability/log.ts';

/** Text in a file, or given as it is. */
export type Source = { readonly path: string } | { readonly text: string };

/** All that a server is made from. Every way of starting one builds this. */
export interface Options {
  readonly log: Logger;
  readonly serving: {
    readonly bindAddress: string;
    /** The first that is free is taken. 0 is any. */
    readonly ports: readonly number[];
    /** The address that clients are told. By default the one that is bound. */
    readonly advertiseAddress?: string;
    readonly certificate: Source;
    readonly key: Source;
  };
  readonly storage: {
    /** Without one, objects live in memory alone. */
    readonly dataDir?: string;
    readonly compactionIntervalMs?: number;
  };
  readonly authentication: {
    readonly anonymous: boolean;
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
      readonly maxSeconds?: number;
      readonly extendsProjected: boolean;
    };
  };
  readonly authorization: { readonly modes: readonly string[] };
  readonly admission: {
    readonly enable: readonly string[];
    readonly disable: readonly string[];
    readonly configuration?: Source;
  };
  /** What the server shows to aggregated API servers. */
  readonly proxyClient?: { readonly certificate: Source; readonly key: Source };
  readonly kubelets?: {
    /** The types of a node's addresses, best first. */
    readonly addressTypes?: readonly string[];
    readonly client?: { readonly certificate: Source; readonly key: Source };
    readonly ca?: Source;
  };
  readonly settings: Settings;
}
