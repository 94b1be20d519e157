import type { Duplex } from 'node:stream';

/** Opens a connection through a proxy, which also looks the host up. `signal` ends only the attempt. */
export type Dial = (host: string, port: number, signal: AbortSignal) => Promise<Duplex>;

/** What an EgressSelectorConfiguration says of each network. One that is there without a `dial` is direct. */
export type EgressSelections = Partial<Record<'cluster' | 'controlplane' | 'etcd', { readonly dial?: Dial }>>;
