import type { Dial } from '../net/egress/dial.ts';
import type { Backend } from '../storage/backend.ts';
import type { Source } from './read-source.ts';

/** With neither a folder nor etcd, objects live in memory alone. */
export interface StorageOptions {
  readonly dataDir?: string;
  readonly etcd?: EtcdOptions;
  /** Without either, what the memory is first filled from. */
  readonly backend?: Backend;
  readonly encryption?: EncryptionOptions;
  readonly compactionIntervalMs?: number;
  /** How long etcd and KMS plugins are waited for at the start. */
  readonly patienceMs?: number;
}

export interface EtcdOptions {
  /** URLs with `http:`, `https:` or `unix:`. */
  readonly servers: readonly string[];
  /** Other clusters for some resources, by `group/resource`. */
  readonly overrides?: ReadonlyMap<string, readonly string[]>;
  readonly prefix?: string;
  readonly ca?: Source;
  readonly client?: { readonly certificate: Source; readonly key: Source };
  /** The proxy through which they are reached. */
  readonly via?: Dial;
  readonly media?: 'protobuf' | 'json';
  readonly leaseReuseMs?: number;
  readonly healthTimeoutMs?: number;
  readonly readyTimeoutMs?: number;
}

export interface EncryptionOptions {
  /** An EncryptionConfiguration. */
  readonly configuration: Source;
  /** How often it is checked for changes. Without this, never. */
  readonly reloadIntervalMs?: number;
}
