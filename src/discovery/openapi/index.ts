// The documents under /openapi, each built on first use and kept until what it describes changes.

import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import type { ResourceInfo, Resources } from '../../contracts/resources.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import type { Json } from '../../machinery/json/value.ts';
import { compareText } from '../../machinery/text-order.ts';
import type { ServedForms } from '../../registry/served-forms.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { paceOf } from '../../turns/pace.ts';
import { type Encoding, type Heading, type Tables, V2_JSON, V3_JSON } from './encoding.ts';
import type { Table } from './remote.ts';
import { entriesOf, isCustom, isRemote, type Section } from './sections.ts';
import { groupRoute, pathOf, rootRoutes } from './server-routes.ts';
import { V2_PROTOBUF } from './v2-protobuf.ts';
import { V3_PROTOBUF } from './v3-protobuf.ts';

export interface Document {
  bytes: Buffer;
  /** Changes when the content does. The JSON and protobuf forms of a document have the same one. */
  hash: string;
}

interface Entry {
  table: Table;
  name: string;
  bytes: Uint8Array;
}

const BEARER_TOKEN = {
  description: 'Bearer Token authentication',
  type: 'apiKey',
  name: 'authorization',
  in: 'header',
};
const CUSTOM_HEADING: Heading = { info: { title: 'Kubernetes CRD Swagger', version: 'v0.1.0' } };

/** Keeps what was made from an object for as long as that object lives. */
class Memo<Value> {
  private readonly values = new WeakMap<object, Map<unknown, Value>>();

  get(source: object, variant: unknown, make: () => Value): Value {
    const variants = this.values.get(source) ?? new Map<unknown, Value>();
    const value = variants.get(variant) ?? make();
    this.values.set(source, variants.set(variant, value));
    return value;
  }
}

export class OpenApi {
  private readonly heading: Heading;
  /** What every hash begins with: the versions that decide the content of the built-in parts. */
  private readonly edition: string;
  private readonly pace = paceOf('OpenAPI');
  /** The sections that are not group versions, by path. */
  private readonly fixedSections = rootRoutes();
  private readonly groupSections = new Map<string, Section>();
  private readonly layouts = new Memo<Map<string, Section>>();
  private readonly hashes = new Memo<Promise<string>>();
  private readonly v2Entries = new Memo<Promise<Entry[]>>();
  private readonly documents = new Memo<Promise<Document>>();

  constructor(
    private readonly catalog: Catalog,
    private readonly resources: Resources,
    gitVersion: string,
    private readonly servedForms?: ServedForms,
  ) {
    const release = catalog.release.version;
    const { version } = createRequire(import.meta.url)('#package') as { version: string };
    this.edition = `${release} ${gitVersion} ${version}`;
    this.heading = {
      info: { title: 'Kubernetes', version: release.slice(0, release.lastIndexOf('.')) },
      securitySchemes: { BearerToken: BEARER_TOKEN },
    };
  }

  v2Json(): Promise<Document> {
    return this.v2(V2_JSON);
  }

  v2Protobuf(): Promise<Document> {
    return this.v2(V2_PROTOBUF);
  }

  /** Builds no document: each hash comes from what its document would be made of. */
  v3Index(): Promise<Document> {
    const sections = this.sections();
    return this.documents.get(sections, 'index', async () => {
      const hashes = new Map<string, string | undefined>();
      for (const [path, section] of sections) {
        hashes.set(path, isRemote(section) ? section.remote.openApiV3?.version : await this.hash(path, section));
        if (isRemote(section) && !sections.has(`apis/${section.group}`))
          hashes.set(`apis/${section.group}`, hashes.get(`apis/${section.group}`) ?? section.remote.openApiV3?.group);
      }
      const paths: Record<string, { serverRelativeURL: string }> = {};
      for (const [path, hash] of [...hashes].sort(([a], [b]) => compareText(a, b))) {
        if (hash !== undefined)
          paths[path] = { serverRelativeURL: `/openapi/v3/${path}?hash=${encodeURIComponent(hash)}` };
      }
      const bytes = Buffer.from(JSON.stringify({ paths }));
      const hash = createHash('sha512').update(bytes);
      // The v2 document has this hash too.
      for (const { remote } of [...sections.values()].filter(isRemote)) hash.update(remote.openApiV2?.text ?? '');
      return { bytes, hash: hash.digest('hex').toUpperCase() };
    });
  }

  /** `path` is a key of the index, such as `apis/apps/v1`. */
  v3(path: string): Promise<Document | undefined> {
    return this.v3Document(path, V3_JSON);
  }

  v3Protobuf(path: string): Promise<Document | undefined> {
    return this.v3Document(path, V3_PROTOBUF);
  }

  private v2(encoding: Encoding): Promise<Document> {
    const sections = this.sections();
    const index = this.v3Index();
    return this.documents.get(sections, encoding, async () => {
      // Where names meet, a built-in definition wins over a custom one.
      const builtInFirst = [...sections.values()].sort((a, b) => Number(isCustom(a)) - Number(isCustom(b)));
      const parts: Entry[][] = [];
      for (const section of builtInFirst) {
        const entries = this.v2Entries.get(section, encoding, () => this.encode(section, encoding));
        // Another server's broken document must not take the rest with it.
        parts.push(await (isRemote(section) ? entries.catch(() => []) : entries));
      }
      return { bytes: await this.assemble(this.heading, parts.flat(), encoding), hash: (await index).hash };
    });
  }

  private async v3Document(path: string, encoding: Encoding): Promise<Document | undefined> {
    const section = this.sections().get(path);
    if (!section) return undefined;
    const build = async (): Promise<Document> => {
      const heading = isCustom(section) ? CUSTOM_HEADING : this.heading;
      const bytes = await this.assemble(heading, await this.encode(section, encoding), encoding);
      return { bytes, hash: await this.hash(path, section) };
    };
    // Custom documents are large and many, and clients keep them by their hash.
    return isCustom(section) ? build() : this.documents.get(section, encoding, build);
  }

  /** By path. The map is the same one until what is served changes. */
  private sections(): Map<string, Section> {
    const groupVersions = this.resources.groupVersions();
    return this.layouts.get(groupVersions, undefined, () => {
      const sections = new Map<string, Section>(this.fixedSections);
      for (const groupVersion of groupVersions) {
        if (groupVersion.resources.length === 0 && !groupVersion.remote) continue;
        const { group } = groupVersion;
        if (group && !isCustom(groupVersion)) sections.set(`apis/${group}`, this.groupSection(group));
        sections.set(pathOf(groupVersion), groupVersion);
      }
      return sections;
    });
  }

  private groupSection(group: string): Section {
    const section = this.groupSections.get(group) ?? groupRoute(group);
    this.groupSections.set(group, section);
    return section;
  }

  private hash(path: string, section: Section): Promise<string> {
    return this.hashes.get(section, undefined, async () => {
      const hash = createHash('sha512').update(`${this.edition} ${path}`);
      for (const resource of typeof section === 'function' ? [] : section.resources) {
        await this.pace.pause();
        hash.update(stringify(publishedFacts(resource)));
      }
      return hash.digest('hex').toUpperCase();
    });
  }

  private async encode(section: Section, encoding: Encoding): Promise<Entry[]> {
    const entries: Entry[] = [];
    await this.pace.pause();
    for (const [table, name, value] of entriesOf(section, this.catalog, encoding.dialect)) {
      await this.pace.pause();
      entries.push({ table, name, bytes: await encoding.entry(table, name, value, this.pace) });
      await this.pace.pause();
    }
    this.servedForms?.addDocument(
      entries,
      entries.reduce((sum, { bytes }) => sum + bytes.length, 0),
    );
    return entries;
  }

  /** Of entries with the same name, the first is written. */
  private async assemble(heading: Heading, entries: Entry[], encoding: Encoding): Promise<Buffer> {
    const tables: Tables = { paths: [], definitions: [], parameters: [] };
    let last: Entry | undefined;
    for (const entry of entries.sort((a, b) => compareText(a.table, b.table) || compareText(a.name, b.name))) {
      if (entry.table !== last?.table || entry.name !== last.name) tables[entry.table].push(entry.bytes);
      last = entry;
    }
    await this.pace.pause();
    const bytes = Buffer.concat(await encoding.document(heading, tables, this.pace));
    this.servedForms?.addDocument(bytes, bytes.length);
    return bytes;
  }
}

/** All that a document says of a resource follows from these. No schema is read, and so none is built. */
function publishedFacts(resource: ResourceInfo): Json {
  const { name, kind, listKind, namespaced, verbs, subresources, selectableFields, schemaId } = resource;
  const facts: unknown = { name, kind, listKind, namespaced, verbs, subresources, selectableFields, schemaId };
  return facts as Json;
}
