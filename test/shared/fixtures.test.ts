// Kubernetes' own round-trip fixtures. They are not part of this repository: KEELSON_FIXTURES names a folder that
// holds, under each release's name, `testdata/HEAD` of kubernetes/api at that catalog's tag.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { decodeValue } from '../../src/machinery/codec/decode.ts';
import { decodeProtobuf } from '../../src/machinery/codec/decode-protobuf.ts';
import { encodeJson } from '../../src/machinery/codec/encode-json.ts';
import { encodeInEnvelope } from '../../src/machinery/codec/encode-protobuf.ts';
import { openEnvelope } from '../../src/machinery/codec/envelope.ts';
import { parseJson, parseOwnJson } from '../../src/machinery/json/parse.ts';
import { indenter } from '../../src/machinery/json/stringify.ts';
import { decodeYaml } from '../../src/machinery/yaml/decode.ts';
import { encodeYaml } from '../../src/machinery/yaml/encode.ts';
import { Catalog, RELEASES } from '../../src/releases/catalog.ts';

const root = process.env.KEELSON_FIXTURES;

const releases = RELEASES.filter((release) => !root || existsSync(join(root, release)));

describe.skipIf(!root).each(releases)('the fixtures of %s in KEELSON_FIXTURES', (release) => {
  const catalog = new Catalog(release);
  const folder = join(root ?? '', release);
  const names = (root ? readdirSync(folder) : [])
    .filter((file) => file.endsWith('.pb'))
    .map((file) => file.slice(0, -3));

  test('are there', () => expect(names.length).toBeGreaterThan(0));

  test.each(names)('%s', (name) => {
    const [json, yaml, protobuf] = ['json', 'yaml', 'pb'].map((extension) =>
      readFileSync(join(folder, `${name}.${extension}`)),
    );
    const { apiVersion, kind, message } = openEnvelope(protobuf);
    // A WatchEvent does not name its kind, so the file's name is asked.
    const schema = kind ? catalog.kind(apiVersion, kind) : catalog.struct(`meta.v1.${name.split('.').at(-1)}`);
    const unknownFields = [];

    const object = decodeValue(schema, parseJson(String(json), { typed: true }).value, unknownFields);
    expect(unknownFields).toEqual([]);
    expect(decodeValue(schema, decodeYaml(yaml).value)).toEqual(object);
    expect({
      ...decodeProtobuf(schema, message),
      ...(kind && { apiVersion, kind }),
    }).toEqual(object);

    const encoded = encodeJson(schema, object);
    expect(indenter()(encoded)).toBe(String(json));
    expect(encodeYaml(parseOwnJson(encoded))).toBe(String(yaml));
    expect(Buffer.from(encodeInEnvelope(apiVersion, kind, schema, object)).toString('hex')).toBe(
      protobuf.toString('hex'),
    );
  });
});
