// The objects in one file's text.
import { decodeYaml } from '../machinery/yaml/decode.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { parseJson } from '../machinery/json/parse.ts';
import { isObject, type Json, type JsonObject } from '../machinery/json/value.ts';
import type { Manifest } from './manifest.ts';

/** What a server wrote into an object that was saved from it, and another would refuse. */
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

interface Document {
  readonly lines: string[];
  readonly linesBefore: number;
}

/** YAML forbids its markers inside any value, so lines are enough. Documents with nothing in them are left out. */
function splitDocuments(text: string): Document[] {
  const documents: Document[] = [];
  let current: Document | undefined;
  // Files that were joined have their byte order marks in the middle.
  const lines = text.split(/(?<=\n|\r(?!\n))/).map((line) => line.replace(/^\ufeff/, ''));
  for (const [index, line] of lines.entries()) {
    const isMarker = /^(?:---|\.\.\.)(?:\s|$)/.test(line);
    if (isMarker) current = undefined;
    if (!current && /^(?:%|\s*(?:#|$))/.test(isMarker ? line.slice(3) : line)) continue;
    if (!current) {
      current = { lines: [], linesBefore: index };
      documents.push(current);
    }
    current.lines.push(line);
  }
  return documents;
}

function manifestsIn(value: Json | undefined, origin: string, inherited: JsonObject = {}): Manifest[] {
  const each = (items: Json[], type?: JsonObject): Manifest[] =>
    items.flatMap((item, index) => manifestsIn(item, `${origin}, item ${index + 1}`, type));
  if (value === null) return [];
  if (Array.isArray(value)) return each(value);
  if (!isObject(value)) throw new StartError(`${origin}: it is not a Kubernetes object`);

  const object = { ...inherited, ...value };
  function textOf(field: string, given: Json | undefined, isRequired: boolean): string {
    if (typeof given === 'string' && given) return given;
    if ((given ?? '') !== '') throw new StartError(`${origin}: ${field} must be a string, so put it in quotes`);
    if (isRequired) throw new StartError(`${origin}: ${field} is not set`);
    return '';
  }
  const kind = textOf('kind', object.kind, true);
  const { items } = object;
  if (kind.endsWith('List') && (Array.isArray(items) || items === null))
    return each(items ?? [], kind === 'List' ? {} : { apiVersion: object.apiVersion, kind: kind.slice(0, -4) });
  const apiVersion = textOf('apiVersion', object.apiVersion, true);
  const metadata = isObject(object.metadata) ? { ...object.metadata } : {};
  for (const field of SERVER_FIELDS) delete metadata[field];
  const name = textOf('metadata.name', metadata.name, !metadata.generateName);
  const namespace = textOf('metadata.namespace', metadata.namespace, false);
  return [{ origin, apiVersion, kind, name, namespace, metadata, object }];
}

/** Throws a StartError that names the file and the document. Those that are empty are not counted. */
export function parseManifests(file: string, text: string): Manifest[] {
  const isJson = /\.json$/i.test(file) && text.trim() !== '';
  const documents = isJson ? [{ lines: [text], linesBefore: 0 }] : splitDocuments(text);
  return documents.flatMap(({ lines, linesBefore }, index) => {
    const origin = `${file}, document ${index + 1}`;
    let value: Json;
    try {
      const parsed = isJson ? parseJson(text) : decodeYaml(Buffer.from(lines.join('')));
      if (parsed.duplicates.length > 0) throw new Error(parsed.duplicates[0]);
      value = parsed.value;
    } catch (error) {
      const message = messageOf(error).replace(/\bline (\d+)/, (_, line) => `line ${Number(line) + linesBefore}`);
      throw new StartError(`${origin}: ${message}`);
    }
    return manifestsIn(value, origin);
  });
}
