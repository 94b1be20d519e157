// Kubernetes wraps a protobuf object in a magic number and a message that names its kind.
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { messageOf } from '../errors/status-error.ts';
import { DecodeError } from '../json/exact-parser.ts';
import { type ByteWriter, emptyWriter } from './byte-writer.ts';
import { beginField, DELIMITED, writeTag, writeText } from './wire.ts';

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
  const out = emptyWriter();
  beginEnvelope(out, apiVersion, kind);
  out.raw(field);
  out.raw(ENVELOPE_END);
  return out.toBuffer();
}

/** The tag and length that go before a message of `length` bytes, after what `out` already has. */
export function fieldStart(number: number, length: number, out = emptyWriter()): Buffer {
  writeTag(out, number, DELIMITED);
  out.varint(length);
  return out.toBuffer();
}

export function envelopeStart(apiVersion: string, kind: string, messageLength: number): Buffer {
  const out = emptyWriter();
  beginEnvelope(out, apiVersion, kind);
  return fieldStart(2, messageLength, out);
}

/** The first two fields of a message, which here are both bytes. */
function readPair(bytes: Buffer): [Buffer, Buffer] {
  const reader = new BinaryReader(bytes);
  const pair: [Buffer, Buffer] = [bytes.subarray(0, 0), bytes.subarray(0, 0)];
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (number > 2) reader.skip(wireType, number);
    else if (wireType === DELIMITED) pair[number - 1] = reader.bytes() as Buffer;
    else throw new Error(`proto: wrong wireType = ${wireType}`);
  }
  return pair;
}

/** Throws a DecodeError. */
export function openEnvelope(bytes: Buffer): Envelope {
  if (bytes.length === 0) throw new DecodeError('empty data');
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) {
    throw new DecodeError('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]');
  }
  if (bytes.length === MAGIC.length) throw new DecodeError('empty body');
  try {
    const [type, message] = readPair(bytes.subarray(MAGIC.length));
    const [apiVersion, kind] = readPair(type);
    return { apiVersion: apiVersion.toString(), kind: kind.toString(), message };
  } catch (error) {
    throw new DecodeError(error instanceof RangeError ? 'unexpected EOF' : messageOf(error));
  }
}
