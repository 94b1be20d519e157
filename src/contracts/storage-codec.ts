import type { KubeObject } from '../machinery/object.ts';

/** Between objects and the values that kube-apiserver keeps in etcd. Both throw for what they cannot convert. */
export interface StorageCodec {
  encode(collection: string, object: KubeObject): Buffer;
  /** The JSON that keelson keeps in memory, with `revision` as its resourceVersion. */
  decode(collection: string, value: Buffer, revision: number): string;
}
