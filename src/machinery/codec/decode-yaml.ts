import {
  EVENT_ID,
  type Event,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from 'js-yaml';
import { quote } from '../errors/status-error.ts';
import { DecodeError, MAX_DEPTH, MAX_STRICT_ERRORS } from '../json/exact-parser.ts';
import type { Parsed } from '../json/parse.ts';
import { isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import { resolvePlainScalar } from './yaml-scalars.ts';

/** Aliases may repeat this much text in all, each node counting as a few bytes. */
const MAX_ALIASED_BYTES = 3 << 20;
const BYTES_PER_NODE = 4;

/** Reads the first document as Go does. `duplicates` are worded as its strict mode words them. Throws a DecodeError. */
export function decodeYaml(bytes: Uint8Array): Parsed {
  let source: string;
  try {
    source = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new DecodeError('yaml: invalid leading UTF-8 octet');
  }
  try {
    const builder = new Builder(source, parseEvents(source, { maxDepth: MAX_DEPTH }));
    return { value: builder.firstDocument(), duplicates: builder.duplicates };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new DecodeError(`yaml: line ${(error.mark?.line ?? 0) + 1}: ${error.reason}`);
  }
}

interface Anchored {
  value: Json;
  size: number;
  height: number;
}

class Builder {
  readonly duplicates: string[] = [];
  /** `undefined` while the anchored node is still being read. */
  private readonly anchors = new Map<string, Anchored | undefined>();
  private next = 1;
  private size = 0;
  private aliasedSize = 0;
  private deepest = 0;

  constructor(
    private readonly source: string,
    private readonly events: Event[],
  ) {}

  firstDocument(): Json {
    return this.atEnd() ? null : this.node(0);
  }

  private atEnd(): boolean {
    const event = this.events[this.next];
    if (event && event.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  private node(depth: number): Json {
    const event = this.events[this.next++];
    if (!event || !('anchorStart' in event)) return null;
    const anchor = event.anchorStart < 0 ? undefined : this.source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(anchor ?? '', depth);

    const [sizeBefore, deepestBefore] = [this.size, this.deepest];
    if (anchor !== undefined) this.anchors.set(anchor, undefined);
    this.size += BYTES_PER_NODE;
    this.deepest = depth;
    let value: Json;
    if (event.type === EVENT_ID.SCALAR) value = this.scalar(event);
    else value = event.type === EVENT_ID.MAPPING ? this.mapping(depth + 1) : this.sequence(depth + 1);
    if (anchor !== undefined)
      this.anchors.set(anchor, { value, size: this.size - sizeBefore, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepestBefore);
    return value;
  }

  private alias(name: string, depth: number): Json {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      throw new DecodeError(
        this.anchors.has(name)
          ? `yaml: anchor '${name}' value contains itself`
          : `yaml: unknown anchor '${name}' referenced`,
      );
    }
    this.size += anchored.size;
    this.aliasedSize += anchored.size;
    this.deepest = Math.max(this.deepest, depth + anchored.height);
    if (this.aliasedSize > MAX_ALIASED_BYTES) throw new DecodeError('yaml: document contains excessive aliasing');
    if (this.deepest > MAX_DEPTH) throw new DecodeError(`yaml: exceeded max depth of ${MAX_DEPTH}`);
    return anchored.value;
  }

  private scalar(event: ScalarEvent): Json {
    const text = getScalarValue(this.source, event).toWellFormed();
    this.size += text.length;
    const tag = event.tagStart < 0 ? '' : this.source.slice(event.tagStart, event.tagEnd);
    if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
    if (tag === '' ? event.style !== SCALAR_STYLE.PLAIN : !/^!!(?:int|float|bool|null)$/.test(tag)) return text;
    const value = resolvePlainScalar(text);
    if (tag !== '' && typeof value === 'string')
      throw new DecodeError(`yaml: cannot decode !!str \`${text}\` as a ${tag}`);
    if (typeof value === 'number' && !Number.isFinite(value)) throw new DecodeError(`json: unsupported value: ${text}`);
    return value;
  }

  private sequence(depth: number): Json[] {
    const items: Json[] = [];
    while (!this.atEnd()) items.push(this.node(depth));
    return items;
  }

  private mapping(depth: number): JsonObject {
    const object: JsonObject = {};
    while (!this.atEnd()) {
      const keyEvent = this.events[this.next];
      const key = this.node(depth);
      const value = this.node(depth);
      if (typeof key === 'object')
        throw new DecodeError('yaml: invalid map key: it must be a string, a number or a boolean');
      const scalar = keyEvent?.type === EVENT_ID.SCALAR ? keyEvent : undefined;
      if (key === '<<' && scalar?.style === SCALAR_STYLE.PLAIN) {
        this.merge(object, value);
        continue;
      }
      if (Object.hasOwn(object, String(key)) && this.duplicates.length < MAX_STRICT_ERRORS) {
        const line = this.source.slice(0, scalar?.valueStart).split('\n').length;
        this.duplicates.push(`line ${line}: key ${typeof key === 'string' ? quote(key) : key} already set in map`);
      }
      setOwn(object, String(key), value);
    }
    return object;
  }

  /** As in Go, a merge overwrites the keys before it, and of several merged maps the first wins. */
  private merge(object: JsonObject, merged: Json): void {
    for (const source of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isObject(source)) throw new DecodeError('yaml: map merge requires map or sequence of maps as the value');
      for (const key in source) setOwn(object, key, source[key]);
    }
  }
}
