// Nodes into the JSON value that `sigs.k8s.io/yaml` makes of them.

import { DecodeError, MAX_DEPTH, MAX_STRICT_ERRORS } from '../json/exact-parser.ts';
import type { Parsed } from '../json/parse.ts';
import { deepEqual, isSameList, type Json, type JsonObject, narrowInteger, setOwn } from '../json/value.ts';
import { sortInSteps } from '../steps/sort.ts';
import { finish, STEP_SIZE, type Steps } from '../steps/steps.ts';
import { syntaxError } from './cursor.ts';
import { floatKey, formatFloat, goSyntax } from './go-syntax.ts';
import { parseYaml, STANDARD_TAG, type YamlNode } from './parser.ts';
import { resolveScalar, type Scalar } from './resolve.ts';
import { yamlText } from './text.ts';

export interface DecodedYaml extends Parsed {
  /** The first of `duplicates` that is no override of a merge: one mapping gives a key two different values. */
  contradiction: string | undefined;
  /** Where more follows the document with no marker between. Go drops that without a word. */
  unreadLine: number | undefined;
}

/**
 * Reads the first document as Go does. `duplicates` are worded as its strict mode words them. Lines are numbered as if
 * `linesBefore` came first. Throws a DecodeError.
 */
export const decodeYaml = (source: Uint8Array | string, linesBefore = 0): DecodedYaml =>
  finish(decodeYamlInSteps(source, linesBefore));

export function* decodeYamlInSteps(source: Uint8Array | string, linesBefore = 0): Steps<DecodedYaml> {
  const { root, unreadLine } = yield* parseYaml(typeof source === 'string' ? source : yamlText(source), linesBefore);
  const builder = new Builder();
  const value = yield* builder.document(root);
  return { value, duplicates: builder.duplicates, contradiction: builder.contradiction, unreadLine };
}

/** Aliases may repeat this much text in all, each node counting as a few bytes. */
const MAX_ALIASED_BYTES = 3 << 20;
const BYTES_PER_NODE = 4;

/** Go's own limit: the share of nodes that may come from aliases falls as the document grows. */
const aliasedShare = (nodes: number): number => Math.min(0.99, Math.max(0.1, 0.99 - (0.89 * (nodes - 4e5)) / 3.6e6));

const isScalar = ({ kind }: YamlNode): boolean => kind === 'plain' || kind === 'string';
const targetOf = (node: YamlNode): YamlNode => (node.kind === 'alias' ? (node.children[0] as YamlNode) : node);

const isMergeKey = (node: YamlNode): boolean =>
  node.text === '<<' && (node.tag ? node.tag === '!' || node.tag === `${STANDARD_TAG}merge` : node.kind === 'plain');

/** The value passes through JSON's text, so a whole float becomes an integer, and an integer past int64 a float. */
function numberOf(value: number | bigint): number | bigint {
  if (Number.isSafeInteger(Number(value))) return Number(value) || 0;
  if (typeof value === 'number' && (!Number.isInteger(value) || Math.abs(value) > 2 ** 63)) return value;
  const integer = BigInt(typeof value === 'number' ? String(value) : value);
  return integer === BigInt.asIntN(64, integer) ? narrowInteger(integer) : Number(value);
}

/** V8 keeps a slice as a view, which would hold the whole body in memory for as long as a label lives. */
const copyOf = (text: string): string => (text.length < 13 ? text : ` ${text}`.slice(1));

/** Go writes the JSON with its keys sorted, which decides the order of the errors and warnings about them. */
function* inKeyOrder({ object, names }: Members): Steps<JsonObject> {
  const keys = yield* sortInSteps(names);
  if (isSameList(keys, names)) return object;
  const sorted: JsonObject = {};
  for (const [index, key] of keys.entries()) {
    setOwn(sorted, key, object[key]);
    if ((index + 1) % STEP_SIZE === 0) yield;
  }
  return sorted;
}

/** A mapping while it is built. */
interface Members {
  readonly object: JsonObject;
  /** Its keys, in the order in which they came. */
  readonly names: string[];
  /** The keys that were not strings, by their names: to Go, `1` and `"1"` are two keys. */
  typedKeys?: Map<string, Scalar>;
  /** The names whose values came from a merge. */
  merged?: Set<string>;
}

class Builder {
  readonly duplicates: string[] = [];
  contradiction: string | undefined;
  private readonly openAliases = new Set<YamlNode>();
  private nodes = 1;
  private stepEndsAt = STEP_SIZE;
  private aliasedNodes = 0;
  private aliasedBytes = 0;
  /** What JSON cannot hold is an error only if no later key replaces it. */
  private readonly badKeys = new Map<Json, [key: Scalar, value: Json]>();
  private hasBadFloat = false;

  *document(root: YamlNode): Steps<Json> {
    const value = yield* this.value(root, 0);
    if (this.badKeys.size > 0) yield* visit(value, (each) => this.refuseBadKey(each));
    if (this.hasBadFloat) yield* visit(value, refuseBadFloat);
    return value;
  }

  private isDue(): boolean {
    if (this.nodes < this.stepEndsAt) return false;
    this.stepEndsAt = this.nodes + STEP_SIZE;
    return true;
  }

  private refuseBadKey(object: Json): void {
    const [key, value] = this.badKeys.get(object) ?? [];
    if (key === undefined) return;
    const type = key === null ? '%!s(<nil>)' : 'uint64';
    throw new DecodeError(`unsupported map key of type: ${type}, key: ${goSyntax(key)}, value: ${goSyntax(value)}`);
  }

  private count(node: YamlNode, depth: number): void {
    this.nodes++;
    if (depth >= MAX_DEPTH && (node.kind === 'mapping' || node.kind === 'sequence'))
      throw syntaxError(0, `exceeded max depth of ${MAX_DEPTH}`);
    if (this.openAliases.size === 0) return;
    this.aliasedNodes++;
    this.aliasedBytes += BYTES_PER_NODE + node.text.length;
    const isMostlyAliased = this.nodes > 1000 && this.aliasedNodes / this.nodes > aliasedShare(this.nodes);
    if (isMostlyAliased || this.aliasedBytes > MAX_ALIASED_BYTES)
      throw syntaxError(0, 'document contains excessive aliasing');
  }

  /** Counts a node, and gives the one that it stands for. An alias stays open until it is taken out of `openAliases`. */
  private enter(node: YamlNode, depth: number): YamlNode {
    this.count(node, depth);
    if (node.kind !== 'alias') return node;
    if (this.openAliases.has(node)) throw syntaxError(0, `anchor '${node.text}' value contains itself`);
    this.openAliases.add(node);
    this.count(targetOf(node), depth);
    return targetOf(node);
  }

  private leave(node: YamlNode): void {
    if (node.kind === 'alias') this.openAliases.delete(node);
  }

  private *value(given: YamlNode, depth: number): Steps<Json> {
    if (this.isDue()) yield;
    const node = this.enter(given, depth);
    let value: Json;
    if (node.kind === 'sequence') {
      value = [];
      for (const item of node.children) value.push(yield* this.value(item, depth + 1));
    } else if (node.kind === 'mapping') {
      const members: Members = { object: {}, names: [], typedKeys: undefined, merged: undefined };
      yield* this.fill(members, node, depth + 1, false);
      value = this.badKeys.has(members.object) ? members.object : yield* inKeyOrder(members);
    } else value = this.scalar(node);
    this.leave(given);
    return value;
  }

  private scalar(node: YamlNode): Json {
    const scalar = resolveScalar(node);
    if (typeof scalar === 'string') return copyOf(scalar);
    if (typeof scalar === 'number' && !Number.isFinite(scalar)) this.hasBadFloat = true;
    return typeof scalar === 'number' || typeof scalar === 'bigint' ? numberOf(scalar) : scalar;
  }

  private key(node: YamlNode, depth: number): Scalar {
    const key = resolveScalar(this.enter(node, depth));
    this.leave(node);
    return key;
  }

  private *fill(members: Members, { children }: YamlNode, depth: number, isMerged: boolean): Steps {
    for (let index = 0; index < children.length; index += 2) {
      const keyNode = children[index] as YamlNode;
      const node = children[index + 1] as YamlNode;
      if (isMergeKey(keyNode)) {
        // As in Go, a merge overwrites the keys before it, and of several merged mappings the first wins.
        for (const source of node.kind === 'sequence' ? node.children.toReversed() : [node]) {
          if (targetOf(source).kind !== 'mapping')
            throw syntaxError(0, 'map merge requires map or sequence of maps as the value');
          if (this.isDue()) yield;
          yield* this.fill(members, this.enter(source, depth), depth + 1, true);
          this.leave(source);
        }
      } else if (isScalar(targetOf(keyNode)))
        this.set(members, this.key(keyNode, depth), yield* this.value(node, depth), node, isMerged);
      else throw syntaxError(0, `invalid map key: ${goSyntax(yield* this.value(keyNode, depth))}`);
    }
  }

  private set(members: Members, key: Scalar, value: Json, { line }: YamlNode, isMerged: boolean): void {
    const { object } = members;
    const name = typeof key === 'number' ? floatKey(key) : String(key);
    if (key === null || (typeof key === 'bigint' && key >= 2n ** 63n)) this.badKeys.set(object, [key, value]);
    if (!Object.hasOwn(object, name)) members.names.push(name);
    else if ((members.typedKeys?.has(name) ? members.typedKeys.get(name) : name) === key) {
      const message = (): string =>
        `line ${line + 1}: key ${typeof key === 'number' ? formatFloat(key) : goSyntax(key)} already set in map`;
      if (this.duplicates.length < MAX_STRICT_ERRORS) this.duplicates.push(message());
      if (!this.contradiction && !isMerged && !members.merged?.has(name) && !deepEqual(object[name], value))
        this.contradiction = message();
    }
    setOwn(object, name, value);
    if (typeof key === 'string') members.typedKeys?.delete(name);
    else members.typedKeys = (members.typedKeys ?? new Map()).set(name, key);
    if (isMerged) members.merged = (members.merged ?? new Set<string>()).add(name);
    else members.merged?.delete(name);
  }
}

function* visit(value: Json | undefined, see: (value: Json) => void): Steps {
  const left = [value];
  for (let count = 1; left.length > 0; count++) {
    const each = left.pop();
    if (each !== undefined) see(each);
    if (typeof each === 'object' && each !== null) for (const item of Object.values(each).reverse()) left.push(item);
    if (count % STEP_SIZE === 0) yield;
  }
}

function refuseBadFloat(value: Json): void {
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new DecodeError(`json: unsupported value: ${formatFloat(value)}`);
}
