// Protobuf's wire format as a tree. Without a schema, bytes are taken for a message if they can be read as one.
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { ByteWriter } from '../../src/machinery/codec/byte-writer.ts';
import { DELIMITED, VARINT, writeInteger } from '../../src/machinery/codec/wire.ts';
import { EDGES, repeated, words } from './mutate.ts';

const INTEGERS = [
  ...EDGES,
  -1,
  -(2 ** 31),
  2 ** 53,
  253402300800,
  -62135596800,
  -62167219201,
  2n ** 63n - 1n,
  -(2n ** 63n),
];
const TEXTS = words(
  '0 -1 1e9999999999 1e-9999999999 0.1Ki 9Ei 1m 100% {} [] null {"f:a":{".":{}}} {"k:{":{}} "a" 1e999 \xff',
);

function varint(value) {
  const out = new ByteWriter();
  writeInteger(out, 1, value);
  return out.toBuffer().subarray(1);
}

function read(bytes) {
  const [reader, nodes] = [new BinaryReader(bytes), []];
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (wireType > DELIMITED) throw new Error('Kubernetes has no such field');
    const [tag, content] = [number * 8 + wireType, wireType === DELIMITED ? reader.bytes() : reader.skip(wireType)];
    try {
      nodes.push(wireType === DELIMITED ? { tag, children: read(content) } : { tag, bytes: content });
    } catch {
      nodes.push({ tag, bytes: content });
    }
  }
  return nodes;
}

function edge(random, tag) {
  if (tag % 8 === VARINT) return varint(random.pick(INTEGERS));
  const groups = random.rarelyLarge(100_000);
  return random.either(
    () => Buffer.from(random.pick(TEXTS), 'latin1'),
    () => Buffer.concat([varint(random.pick([8, 16])), varint(random.pick(INTEGERS))]),
    () => Buffer.concat([repeated(varint(99 * 8 + 3), groups), repeated(varint(99 * 8 + 4), groups)]),
    () => Buffer.from(`${'{"f:a":'.repeat(groups)}{}${'}'.repeat(groups)}`),
    () => Buffer.alloc(8, random.pick([0, 0x40, 0xff])),
  );
}

export const PROTOBUF = {
  read,
  edge,
  head: (tag, length) => (tag % 8 === DELIMITED ? Buffer.concat([varint(tag), varint(length)]) : varint(tag)),
  tag: (random, tag) =>
    random.oneIn(3)
      ? tag - (tag % 8) + random.below(8)
      : (random.oneIn(10) ? random.pick(EDGES) : random.size(50)) * 8 + (tag % 8),
};
