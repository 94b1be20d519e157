// Kubernetes wraps a protobuf object in a magic number and a message that names its kind.

import type { BinaryReader } from '@bufbuild/protobuf/wire';
import { messageOf } from '../errors/status-error.ts';
import { DecodeError } from '../json/exact-parser.ts';
import { type ByteWriter, withWriter } from './byte-writer.ts';
import { beginField, DELIMITED, writeTag, writeText } from './wire.ts';
import { readerOf } from './wire-reader.ts';

const MAGIC = Buffer.from('k8s\0');

/** The envelope's content encoding and content type, both empty. */
export const ENVELOPE_END: Buffer = Buffer.from([0x1a, 0, 0x22, 0]);

export interface Envelope {
  apiVersion: string;
  kind: string;
  message: Buffer;
}

/** Writes everything up to the object's own message, which is field 2. */
export function beginEnvelope(out: ByteWriter, apiVersion: string, kind: string): void {
  out.raw(MAGIC);
  const start = beginField(out, 1);
  writeText(out, 1, apiVersion);
  writeText(out, 2, kind);
  out.endDelimited(start);
}

/** `field` is the object's message as field 2. */
export function inEnvelope(apiVersion: string, kind: string, field: Uint8Array): Buffer {
  return withWriter((out) => {
    beginEnvelope(out, apiVersion, kind);
    out.raw(field);
    out.raw(ENVELOPE_END);
    return out.toBuffer();
  });
}

function startField(out: ByteWriter, number: number, length: number): Buffer {
  writeTag(out, number, DELIMITED);
  out.varint(length);
  return out.toBuffer();
}

/** The tag and length that go before a message of `length` bytes. */
export const fieldStart = (number: number, length: number): Buffer =>
  withWriter((out) => startField(out, number, length));

export function envelopeStart(apiVersion: string, kind: string, messageLength: number): Buffer {
  return withWriter((out) => {
    beginEnvelope(out, apiVersion, kind);
    return startField(out, 2, messageLength);
  });
}

/** Where the first two fields of a message begin and end. Here they are both bytes. */
function findPair(reader: BinaryReader, start: number, end: number): [number, number, number, number] {
  const places: [number, number, number, number] = [0, 0, 0, 0];
  for (reader.pos = start; reader.pos < end; ) {
    const [number, wireType] = reader.tag();
    if (number > 2) reader.skip(wireType, number);
    else if (wireType === DELIMITED) {
      const length = reader.uint32();
      places[2 * number - 2] = reader.pos;
      reader.pos += length;
      places[2 * number - 1] = reader.pos;
    } else throw new Error(`proto: wrong wireType = ${wireType}`);
  }
  if (reader.pos > end) throw new RangeError();
  return places;
}

/** Throws a DecodeError. */
export function openEnvelope(bytes: Buffer): Envelope {
  if (bytes.length === 0) throw new DecodeError('empty data');
  if (bytes.length < MAGIC.length || bytes.readInt32BE() !== MAGIC.readInt32BE()) {
    throw new DecodeError('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]');
  }
  if (bytes.length === MAGIC.length) throw new DecodeError('empty body');
  try {
    const reader = readerOf(bytes);
    const [typeStart, typeEnd, start, end] = findPair(reader, MAGIC.length, bytes.length);
    const [versionStart, versionEnd, kindStart, kindEnd] = findPair(reader, typeStart, typeEnd);
    return {
      apiVersion: bytes.toString('utf8', versionStart, versionEnd),
      kind: bytes.toString('utf8', kindStart, kindEnd),
      message: bytes.subarray(start, end),
    };
  } catch (error) {
    throw new DecodeError(error instanceof RangeError ? 'unexpected EOF' : messageOf(error));
  }
}
