// The building blocks of gnostic's protobuf form of OpenAPI. Each writes a JSON value as one field of a message.
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { sortedKeys } from '../../machinery/json/stringify.ts';
import type { Int64, Json, JsonObject } from '../../machinery/json/value.ts';
import { encodeYaml } from '../../machinery/yaml/encode.ts';
import type { Pace } from '../../turns/pace.ts';

interface Output {
  writer: BinaryWriter;
  pace: Pace;
}

export type Write = (output: Output, number: number, value: Json) => unknown;

/** By JSON key, in the order of their numbers. */
export type Fields = Record<string, [number: number, write: Write]>;

const open = ({ writer }: Output, number: number) => writer.tag(number, WireType.LengthDelimited).fork();

export const text: Write = ({ writer }, number, value) =>
  writer.tag(number, WireType.LengthDelimited).string(value as string);
export const flag: Write = ({ writer }, number, value) => writer.tag(number, WireType.Varint).bool(value as boolean);
export const double: Write = ({ writer }, number, value) => writer.tag(number, WireType.Bit64).double(Number(value));
export const integer: Write = ({ writer }, number, value) => writer.tag(number, WireType.Varint).int64(value as Int64);

/** A message whose one field, `inner`, holds the value. */
export function inside(inner: number, write: Write): Write {
  return async (output, number, value) => {
    open(output, number);
    await write(output, inner, value);
    output.writer.join();
  };
}

export function repeated(write: Write): Write {
  return async (output, number, value) => {
    for (const item of value as Json[]) {
      await output.pace.pause();
      await write(output, number, item);
    }
  };
}

/** A map, as a repeated message of a name and a value. */
export function named(write: Write): Write {
  return async (output, number, value) => {
    for (const name of sortedKeys(value as JsonObject)) {
      const member = (value as JsonObject)[name];
      if (member === undefined) continue;
      open(output, number);
      text(output, 1, name);
      await write(output, 2, member);
      output.writer.join();
    }
  };
}

export function choose(pick: (value: Json) => Write): Write {
  return (output, number, value) => pick(value)(output, number, value);
}

/** Any value, which the format holds as YAML. */
export const yaml: Write = inside(2, (output, number, value) => text(output, number, encodeYaml(value, Infinity)));

const extension = named(yaml);

/** `extensions` is the number of the field that takes the keys beginning with `x-`. */
export function message(fields: Fields, extensions?: number): Write {
  const known = Object.entries(fields);
  return async (output, number, value) => {
    await output.pace.pause();
    const object = value as JsonObject;
    open(output, number);
    for (const [key, [inner, write]] of known) {
      const member = object[key];
      // Protobuf does not write zeros, but a default is a message, whatever it holds.
      if (member !== undefined && (member || key === 'default' || key === 'additionalProperties')) {
        await write(output, inner, member);
      }
    }
    if (extensions) {
      const members = Object.entries(object).filter(([key]) => key.startsWith('x-'));
      await extension(output, extensions, Object.fromEntries(members));
    }
    output.writer.join();
  };
}

/** The limits of a schema, which both versions number in the same order. */
export function limits(first: number): Fields {
  const writes = {
    multipleOf: double,
    maximum: double,
    exclusiveMaximum: flag,
    minimum: double,
    exclusiveMinimum: flag,
    maxLength: integer,
    minLength: integer,
    pattern: text,
    maxItems: integer,
    minItems: integer,
    uniqueItems: flag,
    maxProperties: integer,
    minProperties: integer,
    required: repeated(text),
    enum: repeated(yaml),
  };
  return Object.fromEntries(Object.entries(writes).map(([key, write], index) => [key, [first + index, write]]));
}

/** A schema's `externalDocs` and `example`, which have two numbers in a row. */
export const illustrations = (first: number): Fields => ({
  externalDocs: [first, message({ description: [1, text], url: [2, text] })],
  example: [first + 1, yaml],
});

/** The operations of a path, which both versions number in the same order. */
export function methods(first: number, operation: Write): Fields {
  const names = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch'];
  return Object.fromEntries(names.map((name, index) => [name, [first + index, operation]]));
}

export async function encodeField(number: number, write: Write, value: Json, pace: Pace): Promise<Uint8Array> {
  const writer = new BinaryWriter();
  await write({ writer, pace }, number, value);
  return writer.finish();
}

/** A field whose message is already encoded, in pieces. */
export function framed(number: number, pieces: Uint8Array[]): Uint8Array[] {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  return [new BinaryWriter().tag(number, WireType.LengthDelimited).uint32(length).finish(), ...pieces];
}
