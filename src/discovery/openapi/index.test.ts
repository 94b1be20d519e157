import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { describe, expect, test } from 'vitest';
import { Catalog } from '../../releases/catalog.ts';
import { builtInGroupVersions, widgetGroupVersion } from '../fixtures.ts';
import { OpenApi } from './index.ts';

const catalog = new Catalog();
const builtIn = builtInGroupVersions(catalog);
const serving = (groupVersions) => new OpenApi(catalog, { groupVersions: () => groupVersions }, 'v1.34.3');
const json = async (document) => JSON.parse((await document).bytes);
const sized = (type) => widgetGroupVersion({ type: 'object', properties: { size: { type } } });
const openApi = serving([...builtIn, sized('integer')]);
const DEPLOYMENT = '/apis/apps/v1/namespaces/{namespace}/deployments/{name}';

/** The length-delimited fields at a path of field numbers. */
function at(bytes, ...[wanted, ...rest]) {
  if (wanted === undefined) return [Buffer.from(bytes)];
  const found = [];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) found.push(...at(reader.bytes(), ...rest));
    else reader.skip(type);
  }
  return found;
}
const byName = (entries) => Object.fromEntries(entries.map((entry) => [String(at(entry, 1)), at(entry, 2)[0]]));

function danglingReferences(document) {
  const references = [...JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)].map(([, path]) => path);
  return references.filter((path) => !path.split('/').reduce((value, key) => value?.[key], document));
}

describe('v2', () => {
  test('every reference resolves, and every operation has an id of its own', async () => {
    const document = await json(openApi.v2Json());
    expect(danglingReferences(document)).toEqual([]);
    const ids = Object.values(document.paths).flatMap((item) =>
      Object.values(item).flatMap((each) => each.operationId ?? []),
    );
    expect(ids).toContain('listExampleComV1WidgetForAllNamespaces');
    expect(ids).toContain('connectCoreV1HeadNodeProxyWithPath');
    expect(new Set(ids).size).toBe(ids.length);
  });

  test('a patch states what kubectl looks for', async () => {
    const { paths, definitions } = await json(openApi.v2Json());
    const { patch, parameters } = paths[DEPLOYMENT];
    expect(patch['x-kubernetes-group-version-kind']).toEqual({ group: 'apps', version: 'v1', kind: 'Deployment' });
    expect(patch.parameters.flatMap(({ name }) => name ?? [])).toEqual(['dryRun', 'fieldValidation']);
    expect(parameters).toContainEqual({ $ref: '#/parameters/namespace-vgWSWtn3' });
    expect(definitions['io.k8s.api.core.v1.PodSpec'].properties.containers).toMatchObject({
      description: expect.stringContaining('containers'),
      'x-kubernetes-patch-merge-key': 'name',
      'x-kubernetes-patch-strategy': 'merge',
    });
  });

  test('protobuf holds what JSON does', async () => {
    const { paths, definitions } = await json(openApi.v2Json());
    const { bytes } = await openApi.v2Protobuf();
    expect(String(at(bytes, 1))).toBe('2.0');
    expect(at(bytes, 8, 2, 1).map(String)).toEqual(Object.keys(paths));
    const decoded = byName(at(bytes, 9, 1));
    expect(Object.keys(decoded)).toEqual(Object.keys(definitions));
    const widget = decoded['com.example.v1.Widget'];
    expect(String(at(byName(at(widget, 25, 1)).size, 22, 1))).toBe('integer');
    const kinds = byName(at(widget, 31))['x-kubernetes-group-version-kind'];
    expect(String(at(kinds, 2))).toBe('- group: example.com\n  kind: Widget\n  version: v1\n');
  });
});

describe('v3', () => {
  test('each document of the index is whole, and has the hash that the index gives', async () => {
    const { paths } = await json(openApi.v3Index());
    expect(Object.keys(paths)).toEqual(
      expect.arrayContaining(['api/v1', 'apis/apps', 'apis/example.com/v1', 'version']),
    );
    for (const [path, { serverRelativeURL }] of Object.entries(paths)) {
      const document = await openApi.v3(path);
      expect(serverRelativeURL).toBe(`/openapi/v3/${path}?hash=${document.hash}`);
      expect(danglingReferences(await json(document))).toEqual([]);
    }
  });

  test.each(['apis/example.com', 'apis/apps/v9', '__proto__', ''])('there is no document "%s"', async (path) => {
    expect(await openApi.v3(path)).toBeUndefined();
  });

  test('protobuf holds what JSON does', async () => {
    const { paths, components } = await json(openApi.v3('apis/apps/v1'));
    const { bytes } = await openApi.v3Protobuf('apis/apps/v1');
    expect(at(bytes, 4, 1, 1).map(String)).toEqual(Object.keys(paths));
    expect(at(bytes, 5, 1, 1, 1).map(String)).toEqual(Object.keys(components.schemas));
  });

  test('the index builds no built-in schema', async () => {
    const unbuilt = builtIn.map((groupVersion) => ({
      ...groupVersion,
      resources: groupVersion.resources.map((resource) => ({
        ...resource,
        get schema() {
          throw new Error('built');
        },
      })),
    }));
    expect((await json(serving(unbuilt).v3Index())).paths).toHaveProperty(['apis/apps/v1']);
  });
});

test('a change replaces only the documents that it touches', async () => {
  let served = [builtIn[1], sized('integer')];
  const changing = new OpenApi(catalog, { groupVersions: () => served }, 'v1.34.3');
  const read = () =>
    Promise.all([
      changing.v3(`apis/${builtIn[1].apiVersion}`),
      changing.v3('apis/example.com/v1'),
      changing.v2Json(),
      changing.v3Index(),
    ]);
  const before = await read();
  const again = await read();
  // A custom v3 document is made anew each time, and comes out the same.
  expect(again.map((document, index) => document === before[index])).toEqual([true, false, true, true]);
  expect(again[1]).toEqual(before[1]);

  served = [builtIn[1], sized('string')];
  const after = await read();
  expect(after[0]).toBe(before[0]);
  expect(after.map(({ hash }, index) => hash === before[index].hash)).toEqual([true, false, false, false]);
  expect((await json(after[2])).definitions['com.example.v1.Widget'].properties.size).toEqual({ type: 'string' });

  served = [builtIn[1]];
  expect(await changing.v3('apis/example.com/v1')).toBeUndefined();
});

test('building lets the event loop turn', async () => {
  let turned = false;
  setImmediate(() => {
    turned = true;
  });
  await serving(builtIn).v3('apis/apps/v1');
  expect(turned).toBe(true);
});

test('a limit past 2^53 keeps its digits', async () => {
  const served = serving([widgetGroupVersion({ type: 'object', maxProperties: 2n ** 63n - 1n })]);
  expect(String((await served.v2Json()).bytes)).toContain('"maxProperties":9223372036854775807');
  expect((await served.v2Protobuf()).bytes.toString('hex')).toContain('8801ffffffffffffffff7f');
});
