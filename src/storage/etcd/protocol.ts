// The few messages of etcd's v3 API that keelson uses. The field numbers are those of its rpc.proto and kv.proto.
import { encodeMessage, type Fields, Message } from '../../net/grpc/message.ts';

export interface Header {
  readonly clusterId: bigint;
  readonly revision: number;
}

export interface KeyValue {
  readonly key: string;
  /** Of its last change. */
  readonly revision: number;
  /** How many times it has been put since it was created. */
  readonly version: number;
  /** A slice of the whole answer. */
  readonly value: Buffer;
  /** 0 for none. */
  readonly lease: bigint;
}

/** A unary call: where it goes, what it sends, and how its answer is read. */
export interface Call<T> {
  readonly path: string;
  readonly request: Uint8Array;
  read(answer: Message): T;
}

const call = <T>(method: string, request: Fields, read: Call<T>['read']): Call<T> => ({
  path: `/etcdserverpb.${method}`,
  request: encodeMessage(request),
  read,
});

function headerOf(answer: Message): Header {
  const header = answer.message(1);
  return { clusterId: header.bigint(1), revision: header.integer(3) };
}

const keyValueOf = (pair: Message): KeyValue => ({
  key: pair.text(1),
  revision: pair.integer(3),
  version: pair.integer(4),
  value: pair.bytes(5),
  lease: pair.bigint(6),
});

export interface RangeQuery {
  readonly key: string;
  /** Without one, `key` alone. */
  readonly end?: string;
  readonly limit?: number;
  /** By default the latest, which the leader confirms. */
  readonly revision?: number;
}

export const range = ({ key, end, limit, revision }: RangeQuery): Call<Header & { pairs: KeyValue[]; total: number }> =>
  call('KV/Range', { 1: key, 2: end, 3: limit, 4: revision }, (answer) =>
    Object.assign(headerOf(answer), {
      pairs: answer.repeated(2).map((bytes) => keyValueOf(new Message(bytes))),
      total: answer.integer(4),
    }),
  );

/** What must hold for a transaction. Both numbers are 0 for a key that does not exist. */
export const hasRevision = (key: string, revision: number): Fields => ({ 2: 2, 3: key, 6: revision });
export const hasVersion = (key: string, version: number): Fields => ({ 3: key, 4: version });
export const noneChangedAfter = (key: string, end: string, revision: number): Fields => ({
  1: 2,
  2: 2,
  3: key,
  6: revision + 1,
  64: end,
});

export const put = (key: string, value: Uint8Array | string, lease?: bigint): Fields => ({
  2: { 1: key, 2: value, 3: lease },
});
export const remove = (key: string, end?: string): Fields => ({ 3: { 1: key, 2: end } });

export const get = (key: string): Fields => ({ 1: { 1: key } });

export type Outcome = Header & { readonly succeeded: boolean };

export const transaction = (conditions: Fields[], operations: Fields[], otherwise?: Fields): Call<Outcome> =>
  call('KV/Txn', { 1: conditions, 2: operations, 3: otherwise }, (answer) =>
    Object.assign(headerOf(answer), { succeeded: answer.boolean(2) }),
  );

/** A write in the very form of kube-apiserver's, by which kine recognizes it. */
export const writeOne = (key: string, expected: number, operation: Fields): Call<Outcome> =>
  transaction([hasRevision(key, expected)], [operation], expected > 0 ? get(key) : undefined);

export const compact = (revision: number): Call<Header> => call('KV/Compact', { 1: revision }, headerOf);

export const grantLease = (seconds: number): Call<bigint> =>
  call('Lease/LeaseGrant', { 1: seconds }, (answer) => answer.bigint(2));

/** Its answer is negative for a lease that has ended. */
export const secondsLeft = (lease: bigint): Call<number> =>
  call('Lease/LeaseTimeToLive', { 1: lease }, (answer) => answer.integer(3));

export interface Status extends Header {
  readonly version: string;
  /** How many entries the cluster's log has had. */
  readonly raftIndex: number;
  readonly databaseBytes: number;
  readonly isOutOfSpace: boolean;
}

export const status = (): Call<Status> =>
  call('Maintenance/Status', {}, (answer) => ({
    ...headerOf(answer),
    version: answer.text(2),
    raftIndex: answer.integer(5),
    databaseBytes: answer.integer(3),
    // Alarms come last among its errors.
    isOutOfSpace: answer.text(8).includes('NOSPACE'),
  }));

export const memberNames = (): Call<string[]> =>
  call('Cluster/MemberList', {}, (answer) => answer.repeated(2).map((member) => new Message(member).text(2)));

export const WATCH_PATH = '/etcdserverpb.Watch/Watch';

export const createWatch = (key: string, end: string, from: number, withPrevious = false): Uint8Array =>
  encodeMessage({ 1: { 1: key, 2: end, 3: from, 6: withPrevious ? 1 : undefined } });

export const requestProgress = (): Uint8Array => encodeMessage({ 3: {} });

export interface WatchEvent extends KeyValue {
  readonly isDelete: boolean;
  /** What it replaced, if the watch asked for that and etcd still has it. */
  readonly previous?: KeyValue;
}

export type WatchAnswer =
  | { readonly type: 'created' | 'progress'; readonly revision: number }
  | { readonly type: 'compacted'; readonly floor: number }
  | { readonly type: 'cancelled'; readonly reason: string }
  | { readonly type: 'events'; readonly events: WatchEvent[] };

export function readWatchAnswer(bytes: Buffer): WatchAnswer {
  const answer = new Message(bytes);
  if (answer.boolean(5)) return { type: 'compacted', floor: answer.integer(5) };
  if (answer.boolean(4)) return { type: 'cancelled', reason: answer.text(6) };
  if (answer.boolean(3)) return { type: 'created', revision: headerOf(answer).revision };
  const events = answer.repeated(11).map((each) => {
    const event = new Message(each);
    const previous = event.has(3) ? keyValueOf(event.message(3)) : undefined;
    return Object.assign(keyValueOf(event.message(2)), { isDelete: event.boolean(1), previous });
  });
  return events.length > 0 ? { type: 'events', events } : { type: 'progress', revision: headerOf(answer).revision };
}
