import type { StorageCodec } from '../contracts/storage-codec.ts';
import { decodeValue } from '../machinery/codec/decode.ts';
import { decodeProtobuf } from '../machinery/codec/decode-protobuf.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { encodeInEnvelope } from '../machinery/codec/encode-protobuf.ts';
import { openEnvelope } from '../machinery/codec/envelope.ts';
import { MAX_DEPTH } from '../machinery/json/exact-parser.ts';
import { parseJson, parseOwnJson } from '../machinery/json/parse.ts';
import { stringify } from '../machinery/json/stringify.ts';
import { copyWith, isObject, type JsonObject } from '../machinery/json/value.ts';
import { asJson, asObject, joinApiVersion, type KubeObject } from '../machinery/object.ts';
import type { Catalog } from '../releases/catalog.ts';
import { RELEASE_NOTES } from '../storage/etcd/keys.ts';
import type { ResourceDefinition } from './definition.ts';

const OPENING_BRACE = 0x7b;
/** What is stored can be deeper than the body that it came in: `managedFields` repeats it some levels down. */
const MAX_STORED_DEPTH = 2 * MAX_DEPTH;

/** What is known of the objects in one built-in collection. */
export interface Layout {
  readonly kind: string;
  /** The version that keelson works in. */
  readonly apiVersion: string;
  /** The version that kube-apiserver writes. */
  readonly storedAs: string;
  /** The definition of `apiVersion` first, and then those of other forms. */
  readonly definitions: readonly ResourceDefinition[];
}

/** The collections that no resource serves. */
const HIDDEN = { ranges: 'RangeAllocation', masterleases: 'Endpoints', [RELEASE_NOTES]: 'ConfigMap' };

export function layoutsOf(catalog: Catalog, definitions: readonly ResourceDefinition[]): Map<string, Layout> {
  const layouts = new Map<string, Layout>();
  for (const [name, kind] of Object.entries(HIDDEN))
    layouts.set(name, { kind, apiVersion: 'v1', storedAs: 'v1', definitions: [] });
  for (const { group, version, resources } of catalog.allGroupVersions) {
    const servedAs = joinApiVersion(group, version);
    for (const { name, kind, storage } of resources) {
      if (!storage) continue;
      const served = definitions.find((each) => each.apiVersion === servedAs && each.resource === name);
      const defined = served?.otherForm?.of ?? served;
      const apiVersion = defined?.apiVersion ?? servedAs;
      const all = defined ? [defined, ...definitions.filter(({ otherForm }) => otherForm?.of === defined)] : [];
      layouts.set(storage.prefix, { kind, apiVersion, storedAs: storage.apiVersion, definitions: all });
    }
  }
  return layouts;
}

/** Built-in kinds are protobuf in their storage version, but for those that extend the API. Custom kinds are JSON. */
export class EtcdCodec implements StorageCodec {
  private readonly layouts: ReadonlyMap<string, Layout>;

  constructor(
    private readonly catalog: Catalog,
    definitions: readonly ResourceDefinition[],
    private readonly media: 'protobuf' | 'json' = 'protobuf',
  ) {
    this.layouts = layoutsOf(catalog, definitions);
  }

  /** Whether it holds a built-in kind of this release, or a custom one. */
  knows(collection: string): boolean {
    return this.layouts.has(collection) || collection.includes('.');
  }

  encode(collection: string, given: KubeObject): Buffer {
    const layout = this.layouts.get(collection);
    const object = copyWith(given, {
      metadata: copyWith(given.metadata, { resourceVersion: undefined, selfLink: undefined }),
    });
    if (!layout) return Buffer.from(`${stringify(asJson(object))}\n`);
    const { kind, apiVersion, storedAs } = layout;
    const older = layout.definitions[0]?.definition.inEtcd;
    if (older) {
      const json = parseOwnJson(this.toJson(apiVersion, kind, object)) as JsonObject;
      return Buffer.from(`${stringify({ ...older.write(json), apiVersion: storedAs })}\n`);
    }
    const form = layout.definitions.find((each) => each.apiVersion === storedAs)?.otherForm;
    const stored = form?.read(object, 'client', this.catalog) ?? object;
    if (this.media === 'json' || collection.includes('.'))
      return Buffer.from(`${this.toJson(storedAs, kind, stored)}\n`);
    return encodeInEnvelope(storedAs, kind, this.catalog.kind(storedAs, kind), asJson(stored));
  }

  decode(collection: string, value: Buffer, revision: number): string {
    const layout = this.layouts.get(collection);
    const object = layout ? this.builtIn(layout, value) : asObject(parseObject(value));
    object.metadata.resourceVersion = String(revision);
    object.metadata.selfLink = undefined;
    return layout ? this.toJson(layout.apiVersion, layout.kind, object) : stringify(asJson(object));
  }

  private toJson(apiVersion: string, kind: string, object: KubeObject): string {
    return encodeJson(this.catalog.kind(apiVersion, kind), asJson({ ...object, apiVersion, kind }), true);
  }

  private builtIn(layout: Layout, value: Buffer): KubeObject {
    const { catalog } = this;
    const { kind, apiVersion, definitions } = layout;
    const found = this.read(layout, value);
    const form = definitions.find((each) => each.apiVersion === found.apiVersion)?.otherForm;
    let object = found;
    if (form) {
      form.defaults?.(found, catalog.features, catalog);
      object = form.write(found, undefined, catalog);
    } else if (found.apiVersion !== apiVersion) {
      // Versions that have no form of their own differ at most in their field numbers. Nothing may be lost unseen.
      const lost: string[] = [];
      object = asObject(decodeValue(catalog.kind(apiVersion, kind), asJson(found), lost));
      if (lost.length > 0) throw new Error(`a ${kind} in ${found.apiVersion} cannot be converted: ${lost.join(', ')}`);
    }
    definitions[0]?.definition.defaults?.(object, catalog.features);
    return object;
  }

  /** In the version that it was written in, unless the kind converts that itself. */
  private read({ kind, apiVersion, definitions }: Layout, value: Buffer): KubeObject {
    if (value[0] !== OPENING_BRACE) {
      const envelope = openEnvelope(value);
      const decoded = decodeProtobuf(this.catalog.kind(envelope.apiVersion, kind), envelope.message, MAX_STORED_DEPTH);
      return Object.assign(asObject(decoded), { apiVersion: envelope.apiVersion, kind });
    }
    let json = parseObject(value);
    const older = definitions[0]?.definition.inEtcd;
    if (older && json.apiVersion !== apiVersion) json = { ...older.read(json), apiVersion };
    return asObject(decodeValue(this.catalog.kind(String(json.apiVersion), kind), json));
  }
}

function parseObject(value: Buffer): JsonObject {
  const { value: json } = parseJson(value.toString(), { maxDepth: MAX_STORED_DEPTH });
  if (!isObject(json) || !isObject(json.metadata)) throw new Error('it is not a Kubernetes object');
  return json;
}
