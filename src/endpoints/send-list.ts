// A list is its items' bytes, joined in chunks.

import type { ByteWriter } from '../machinery/codec/byte-writer.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { encodeAsField } from '../machinery/codec/encode-protobuf.ts';
import { ENVELOPE_END, envelopeStart } from '../machinery/codec/envelope.ts';
import { indenter, indentInPieces, stringify } from '../machinery/json/stringify.ts';
import { asJson } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import { finish, type Steps, type Texts } from '../machinery/steps/steps.ts';
import type { Page } from '../registry/verbs/list.ts';
import { type Entry, isLarge } from '../storage/entry.ts';
import { inTurns } from '../turns/in-turns.ts';
import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';
import { itemPieces, type Parts, type Pieces, resultOf, textPieces } from './chunker.ts';
import { MEDIA_TYPES } from './negotiate.ts';
import type { Presenter } from './presenter.ts';
import { sendPieces } from './send.ts';
import type { TableWriter } from './table.ts';

/** A longer list is left out of its audit event. */
const MAX_AUDITED_BYTES = 4 << 20;
const MEASURED_AT_ONCE = 16;

/** A list's JSON: `start`, then for each entry `opening` and its `item`, with commas between, then `end`. */
interface JsonLayout {
  start: string;
  opening: string;
  item(entry: Entry): Uint8Array;
  /** The same, for a large entry. */
  largeItem(entry: Entry): Steps<Buffer>;
  end: string;
}

export async function sendList(api: Api, request: ApiRequest, presenter: Presenter, page: Page): Promise<void> {
  await presenter.target.resource.repository.prefetch(page.entries, request);
  request.trace.reached('Listing from storage done');
  const { media, pretty } = presenter.output;
  const headers = request.responseHeaders(MEDIA_TYPES[media]);
  const listMeta = api.catalog.struct('meta.v1.ListMeta');
  const { audit } = request;
  if (audit)
    await inTurns(
      request,
      audit.respondingInSteps(() => wholeJson(jsonLayout(api, presenter, listMeta, page), page.entries)),
    );
  const hasLarge = page.entries.some(isLarge);
  const send = (pieces: Pieces): Promise<void> => sendPieces(request, headers, pieces, api.writers, hasLarge);
  if (media === 'protobuf') return send(await protobufPieces(api, request, presenter, listMeta, page));

  const entries = presenter.table ? inRowOrder(presenter, page.entries) : page.entries;
  const layout = jsonLayout(api, presenter, listMeta, page);
  if (media === 'yaml') {
    const { yamlOf } = await import('./yaml-answer.ts');
    return send(textPieces(yamlTexts(layout, entries, yamlOf)));
  }
  if (pretty) return send(textPieces(prettyTexts(layout, entries)));
  return send(hasLarge ? textPieces(jsonParts(layout, entries)) : jsonPieces(layout, entries));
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
  { metadata, entries }: Page,
): JsonLayout {
  const isEmpty = entries.length === 0;
  const { table, apiVersion, kind, output, target } = presenter;
  if (table)
    return {
      start: table.start(metadata),
      opening: '',
      item: (entry) => Buffer.from(table.row(presenter.stored({ entry }))),
      largeItem: (entry) => largeRow(presenter, table, entry),
      end: ']}',
    };

  const { repository } = target.resource;
  const encode = (entry: Entry): Uint8Array => new TextEncoder().encode(presenter.json({ entry }).toString());
  const cached = (entry: Entry): Uint8Array =>
    servedForms.get(entry, target) ?? servedForms.addRead(repository.collection, entry, target, encode(entry));
  // The items of a built-in list do not name their kind, which is the first thing in their bytes.
  const skip = output.as || target.resource.info.custom ? 0 : `{"kind":"${kind}","apiVersion":"${apiVersion}",`.length;
  const item = presenter.showsAsStored
    ? (entry: Entry) => repository.jsonAfter(entry, skip)
    : output.as
      ? encode
      : (entry: Entry) => cached(entry).subarray(skip);
  const largeItem = (entry: Entry): Steps<Buffer> => largeObject(presenter, entry, skip);
  const listKind = stringify(listKindOf(presenter));
  if (target.resource.info.custom && !output.as) {
    const end = `],"kind":${listKind},"metadata":${stringify({ continue: '', ...metadata })}}`;
    return { start: `{"apiVersion":${stringify(apiVersion)},"items":[`, opening: '', item, largeItem, end };
  }
  const head = `{"kind":${listKind},"apiVersion":"${apiVersion}","metadata":${encodeJson(listMeta, asJson(metadata))},"items":`;
  if (output.as && isEmpty) return { start: `${head}null`, opening: '', item, largeItem, end: '}' };
  const start = `${head}[`;
  return { start, opening: skip > 0 ? '{' : '', item, largeItem, end: ']}' };
}

function* largeRow(presenter: Presenter, table: TableWriter, entry: Entry): Steps<Buffer> {
  return Buffer.from(yield* table.rowInSteps(yield* presenter.storedInSteps({ entry })));
}

function* largeObject(presenter: Presenter, entry: Entry, skip: number): Steps<Buffer> {
  const json = yield* presenter.jsonInSteps({ entry });
  return (typeof json === 'string' ? Buffer.from(json) : json).subarray(skip);
}

function* itemOf(layout: JsonLayout, entry: Entry): Parts<Uint8Array> {
  return isLarge(entry) ? yield* resultOf(layout.largeItem(entry)) : layout.item(entry);
}

function* jsonParts(layout: JsonLayout, entries: readonly Entry[]): Parts {
  for (const [index, entry] of entries.entries()) {
    yield (index === 0 ? layout.start : ',') + layout.opening;
    yield yield* itemOf(layout, entry);
  }
  yield `${layout.end}\n`;
}

function jsonPieces({ start, opening, item, end }: JsonLayout, entries: readonly Entry[]): Pieces {
  const separator = `,${opening}`;
  const write = (out: ByteWriter, index: number): void => {
    out.text(index === 0 ? opening : separator);
    out.raw(item(entries[index] as Entry));
  };
  return itemPieces(Buffer.from(start), entries.length, write, Buffer.from(`${end}\n`));
}

function* wholeJson(layout: JsonLayout, entries: readonly Entry[]): Steps<string | undefined> {
  if (entries.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_AUDITED_BYTES) return undefined;
  const items: string[] = [];
  for (const entry of entries) {
    items.push(itemText(layout, isLarge(entry) ? yield* layout.largeItem(entry) : layout.item(entry)));
    yield;
  }
  return `${layout.start}${items.join(',')}${layout.end}\n`;
}

const itemText = ({ opening }: JsonLayout, item: Uint8Array): string => opening + new TextDecoder().decode(item);

function* prettyTexts(layout: JsonLayout, entries: readonly Entry[]): Parts {
  const indent = indenter();
  if (entries.length === 0) return yield indent(layout.start + layout.end);
  for (const [index, entry] of entries.entries())
    yield* indentInPieces((index === 0 ? layout.start : ',') + itemText(layout, yield* itemOf(layout, entry)), indent);
  yield indent(layout.end);
}

function* yamlTexts(
  layout: JsonLayout,
  entries: readonly Entry[],
  yamlOf: (json: string, asItem?: boolean) => Steps<Texts>,
): Parts {
  const empty = [...finish(yamlOf(layout.start + layout.end))].join('');
  if (entries.length === 0) return yield empty;
  const [before, key, after] = empty.split(/^(items|rows): \[\]\n/m);
  yield `${before}${key}:\n`;
  for (const entry of entries) yield* yield* resultOf(yamlOf(itemText(layout, yield* itemOf(layout, entry)), true));
  yield after ?? '';
}

/** The envelope begins with the length of the whole, so every item is measured before any is sent. */
async function protobufPieces(
  { servedForms }: Api,
  request: ApiRequest,
  presenter: Presenter,
  listMeta: StructSchema,
  { entries, metadata }: Page,
): Promise<Pieces> {
  const { protobufForm: form, target } = presenter;
  const encode = (entry: Entry): Uint8Array => presenter.message({ entry });
  // What is cached now is held on to, so that what is sent is what was measured.
  const cached: (Uint8Array | undefined)[] = [];
  const head = encodeAsField(1, listMeta, asJson(metadata));
  let { length } = head;
  const measure = (entry: Entry, message?: Uint8Array): void => {
    length +=
      servedForms.sizeOf(entry, form) ??
      servedForms.addRead(target.resource.repository.collection, entry, form, message ?? encode(entry)).length;
    cached.push(servedForms.get(entry, form));
  };
  const { pace } = request;
  // A loop of its own, since V8 would otherwise compile all of this function for it, which costs as much as three lists.
  const measureSome = (): Entry | undefined => {
    for (const end = Math.min(cached.length + MEASURED_AT_ONCE, entries.length); cached.length < end; ) {
      const entry = entries[cached.length] as Entry;
      if (isLarge(entry) && servedForms.sizeOf(entry, form) === undefined) return entry;
      measure(entry);
    }
    return undefined;
  };
  while (cached.length < entries.length) {
    const costly = measureSome();
    if (costly) measure(costly, await inTurns(request, presenter.messageInSteps({ entry: costly })));
    if (!pace.hasTime()) {
      await pace.nextTurn();
      request.throwIfCancelled();
    }
  }
  const start = Buffer.concat([envelopeStart(presenter.apiVersion, listKindOf(presenter), length), head]);
  const write = (out: ByteWriter, index: number): void => out.raw(cached[index] ?? encode(entries[index] as Entry));
  if (entries.some((entry, index) => isLarge(entry) && !cached[index]))
    return textPieces(protobufParts(presenter, start, entries, cached));
  return itemPieces(start, entries.length, write, ENVELOPE_END);
}

function* protobufParts(
  presenter: Presenter,
  start: Buffer,
  entries: readonly Entry[],
  cached: readonly (Uint8Array | undefined)[],
): Parts {
  yield start;
  for (const [index, entry] of entries.entries())
    yield cached[index] ??
      (isLarge(entry) ? yield* resultOf(presenter.messageInSteps({ entry })) : presenter.message({ entry }));
  yield ENVELOPE_END;
}
