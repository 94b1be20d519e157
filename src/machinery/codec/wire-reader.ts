import { createRequire } from 'node:module';
import type * as Wire from '@bufbuild/protobuf/wire';

let library: typeof Wire | undefined;

/** The library takes 10 ms to load, and a start on a data folder reads no protobuf. */
export function readerOf(bytes: Uint8Array): Wire.BinaryReader {
  library ??= createRequire(import.meta.url)('@bufbuild/protobuf/wire') as typeof Wire;
  return new library.BinaryReader(bytes);
}
