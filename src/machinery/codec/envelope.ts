// Kubernetes wraps a protobuf object in a magic number and a message that names its kind.
import { BinaryReader, type BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { messageOf } from '../errors/status-error.ts';
import { DecodeError } from '../json/exact-parser.ts';
import { written } from './scratch-writer.ts';

const { LengthDelimited } = WireType;
const MAGIC = Buffer.from('k8s\0');

/** The envelope's content encoding and content type, both empty. */
export const ENVELOPE_END: Buffer = Buffer.from([0x1a, 0, 0x22, 0]);

export interface Envelope {
  apiVersion: string;
  kind: string;
  message: Buffer;
}

/** The tag and length that go before a message of `length` bytes. */
export const fieldStart = (number: number, length: number): Uint8Array =>
  written((writer) => writer.tag(number, LengthDelimited).uint32(length));

/** Writes everything up to the length of the object's own message. */
export function openMessage(writer: BinaryWriter, apiVersion: string, kind: string): BinaryWriter {
  writer.raw(MAGIC).tag(1, LengthDelimited).fork();
  writer.tag(1, LengthDelimited).string(apiVersion).tag(2, LengthDelimited).string(kind).join();
  return writer.tag(2, LengthDelimited);
}

export const envelopeStart = (apiVersion: string, kind: string, messageLength: number): Uint8Array =>
  written((writer) => openMessage(writer, apiVersion, kind).uint32(messageLength));

/** The first two fields of a message, which here are both bytes. */
function readPair(bytes: Buffer): [Buffer, Buffer] {
  const reader = new BinaryReader(bytes);
  const pair: [Buffer, Buffer] = [bytes.subarray(0, 0), bytes.subarray(0, 0)];
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (number > 2) reader.skip(wireType, number);
    else if (wireType === LengthDelimited) pair[number - 1] = reader.bytes() as Buffer;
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
