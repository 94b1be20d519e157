// A list is its items' bytes, joined in chunks.
import type { ListMeta } from '#catalog/types/meta.v1.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { encodeAsField } from '../machinery/codec/encode-protobuf.ts';
import { ENVELOPE_END, envelopeStart } from '../machinery/codec/envelope.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import { indenter, stringify } from '../machinery/json/stringify.ts';
import type { Json, JsonObject } from '../machinery/json/value.ts';
import { asJson } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import type { Page } from '../registry/verbs/list.ts';
import type { Entry } from '../storage/entry.ts';
import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';
import { SLICE_MS } from './chunker.ts';
import { MEDIA_TYPES } from './negotiate.ts';
import type { Presenter } from './presenter.ts';
import { sendPieces } from './send.ts';

/** A longer list is left out of its audit event, which is made without yielding. */
const MAX_AUDITED_BYTES = 4 << 20;

/** A list's JSON: `start`, then for each entry `opening` and its bytes after `skip`, with commas between, then `end`. */
interface JsonLayout {
  start: string;
  opening: string;
  skip: number;
  item(entry: Entry): Uint8Array;
  end: string;
}

export async function sendList(api: Api, request: ApiRequest, presenter: Presenter, page: Page): Promise<void> {
  await presenter.target.resource.repository.prefetch(page.entries);
  request.trace.reached('Listing from storage done');
  const { media, pretty } = presenter.output;
  const headers = request.responseHeaders(MEDIA_TYPES[media]);
  const listMeta = api.catalog.struct('meta.v1.ListMeta');
  request.audit?.responding(() => wholeJson(jsonLayout(api, presenter, listMeta, page.metadata), page.entries));
  if (media === 'protobuf')
    return sendPieces(request, headers, await protobufPieces(api, request, presenter, listMeta, page));

  const entries = presenter.table ? inRowOrder(presenter, page.entries) : page.entries;
  const layout = jsonLayout(api, presenter, listMeta, page.metadata);
  if (media === 'yaml') {
    const { encodeYaml } = await import('../machinery/codec/encode-yaml.ts');
    return sendPieces(request, headers, yamlPieces(layout, entries, encodeYaml));
  }
  return sendPieces(request, headers, (pretty ? prettyPieces : jsonPieces)(layout, entries));
}

const listKindOf = ({ output, target }: Presenter): string => output.as?.kind ?? target.resource.info.listKind;

function inRowOrder(presenter: Presenter, entries: readonly Entry[]): readonly Entry[] {
  const { compareRows } = presenter.target.resource.definition;
  if (!compareRows) return entries;
  return entries
    .map((entry) => ({ entry, object: presenter.stored({ entry }) }))
    .sort((a, b) => compareRows(a.object, b.object))
    .map(({ entry }) => entry);
}

function jsonLayout(
  { servedForms }: Api,
  presenter: Presenter,
  listMeta: StructSchema,
  metadata: ListMeta,
): JsonLayout {
  const { table, apiVersion, kind, output, target } = presenter;
  if (table)
    return {
      start: table.start(metadata),
      opening: '',
      skip: 0,
      item: (entry) => Buffer.from(table.row(presenter.stored({ entry }))),
      end: ']}',
    };

  const encode = (entry: Entry): Uint8Array => new TextEncoder().encode(presenter.json({ entry }).toString());
  const cached = (entry: Entry): Uint8Array => servedForms.get(entry, target, encode);
  const item = presenter.showsAsStored
    ? (entry: Entry) => target.resource.repository.json(entry)
    : output.as
      ? encode
      : cached;
  const listKind = stringify(listKindOf(presenter));
  if (target.resource.info.custom && !output.as) {
    const end = `],"kind":${listKind},"metadata":${stringify({ continue: '', ...metadata })}}`;
    return { start: `{"apiVersion":${stringify(apiVersion)},"items":[`, opening: '', skip: 0, item, end };
  }
  const start = `{"kind":${listKind},"apiVersion":"${apiVersion}","metadata":${encodeJson(listMeta, asJson(metadata))},"items":[`;
  // The items of a built-in list do not name their kind, which is the first thing in their bytes.
  const skip = output.as ? 0 : `{"kind":"${kind}","apiVersion":"${apiVersion}",`.length;
  return { start, opening: skip > 0 ? '{' : '', skip, item, end: ']}' };
}

function* jsonPieces(
  { start, opening, skip, item, end }: JsonLayout,
  entries: readonly Entry[],
): Generator<Uint8Array> {
  const [first, separator] = [Buffer.from(opening), Buffer.from(`,${opening}`)];
  yield Buffer.from(start);
  for (let index = 0; index < entries.length; index++) {
    yield index === 0 ? first : separator;
    const { buffer, byteOffset, length } = item(entries[index] as Entry);
    // A Buffer's own `subarray` costs several times as much.
    yield new Uint8Array(buffer, byteOffset + skip, length - skip);
  }
  yield Buffer.from(`${end}\n`);
}

function wholeJson(layout: JsonLayout, entries: readonly Entry[]): string | undefined {
  if (entries.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_AUDITED_BYTES) return undefined;
  return Buffer.concat([...jsonPieces(layout, entries)]).toString();
}

const itemText = ({ opening, skip, item }: JsonLayout, entry: Entry): string =>
  opening + new TextDecoder().decode(item(entry).subarray(skip));

function* prettyPieces(layout: JsonLayout, entries: readonly Entry[]): Generator<Uint8Array> {
  const indent = indenter();
  if (entries.length === 0) return yield Buffer.from(indent(layout.start + layout.end));
  for (const [index, entry] of entries.entries())
    yield Buffer.from(indent((index === 0 ? layout.start : ',') + itemText(layout, entry)));
  yield Buffer.from(indent(layout.end));
}

function* yamlPieces(
  layout: JsonLayout,
  entries: readonly Entry[],
  encodeYaml: (value: Json) => string,
): Generator<Uint8Array> {
  const empty = encodeYaml(parseOwnJson(layout.start + layout.end) as JsonObject);
  if (entries.length === 0) return yield Buffer.from(empty);
  const [before, key, after] = empty.split(/^(items|rows): \[\]\n/m);
  yield Buffer.from(`${before}${key}:\n`);
  for (const entry of entries) yield Buffer.from(encodeYaml([parseOwnJson(itemText(layout, entry))]));
  yield Buffer.from(after ?? '');
}

/** The envelope begins with the length of the whole, so every item is measured before any is sent. */
async function protobufPieces(
  { servedForms }: Api,
  request: ApiRequest,
  presenter: Presenter,
  listMeta: StructSchema,
  page: Page,
): Promise<Iterator<Uint8Array>> {
  const { resource } = presenter.target;
  const form = presenter.output.as ? presenter.schema : resource;
  const encode = (entry: Entry): Uint8Array => encodeAsField(2, presenter.schema, asJson(presenter.shown({ entry })));
  const metadata = encodeAsField(1, listMeta, asJson(page.metadata));
  let length = metadata.length;
  let yieldAt = Date.now() + SLICE_MS;
  for (const [index, entry] of page.entries.entries()) {
    length += servedForms.sizeOf(entry, form, encode);
    if (index % 16 > 0 || Date.now() < yieldAt) continue;
    await request.nextTurn();
    yieldAt = Date.now() + SLICE_MS;
  }
  return (function* () {
    yield envelopeStart(presenter.apiVersion, listKindOf(presenter), length);
    yield metadata;
    for (const entry of page.entries) yield servedForms.get(entry, form, encode);
    yield ENVELOPE_END;
  })();
}
