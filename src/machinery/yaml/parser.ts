// Tokens into the nodes of the first document. As in Go, what follows that document is not read.

import { MAX_DEPTH } from '../json/exact-parser.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import { syntaxError } from './cursor.ts';
import { Scanner, type TokenType } from './scanner.ts';

export const STANDARD_TAG = 'tag:yaml.org,2002:';
/** No tag that has a meaning is this long, and every node with the tag would hold a copy. */
const MAX_PREFIX_LENGTH = 64;

export interface YamlNode {
  kind: 'plain' | 'string' | 'sequence' | 'mapping' | 'alias';
  /** Counts from 0. */
  readonly line: number;
  tag: string;
  /** A scalar's text, or an alias's name. */
  text: string;
  /** A sequence's items, a mapping's keys and values in turn, or the node that an alias names. */
  children: readonly YamlNode[];
}

const NO_CHILDREN: readonly YamlNode[] = [];
const emptyNode = (line: number): YamlNode => ({ kind: 'plain', line, tag: '', text: '', children: NO_CHILDREN });

/** Where a node stands. In a block mapping, a sequence needs no indentation of its own. */
type Place = 'flow' | 'block' | 'block mapping';

/** Each set is of the tokens which show that a node was left out. */
const AFTER_DOCUMENT: readonly TokenType[] = ['%', '---', '...', 'end'];
const AFTER_ITEM: readonly TokenType[] = ['-', 'dedent'];
const AFTER_MEMBER: readonly TokenType[] = ['?', ':', 'dedent'];
const AFTER_UNINDENTED_ITEM: readonly TokenType[] = ['-', ...AFTER_MEMBER];

/** Reads the children of a collection, one for each call. A child that is itself a collection is only opened. */
type Children = Generator<YamlNode, void, void>;

export function* parseYaml(text: string, firstLine: number): Steps<{ root: YamlNode; unreadLine: number | undefined }> {
  const tokens = new Scanner(text, firstLine);
  const root = yield* new Parser(tokens).document();
  // Go looks one token further, and reports what is wrong with that.
  const { type, line } = tokens.peek();
  return { root, unreadLine: AFTER_DOCUMENT.includes(type) ? undefined : line + 1 };
}

class Parser {
  private readonly anchors = new Map<string, YamlNode>();
  private readonly tagPrefixes = new Map<string, string>();
  /** The collections that have begun and not ended, the innermost last. */
  private readonly open: { readonly read: YamlNode[]; readonly rest: Children; readonly depth: number }[] = [];

  constructor(private readonly tokens: Scanner) {}

  *document(): Steps<YamlNode> {
    const root = this.root();
    for (let count = 1, inner = this.open.at(-1); inner; count++, inner = this.open.at(-1)) {
      const next = inner.rest.next();
      if (next.done) this.open.pop();
      else inner.read.push(next.value);
      if (count % STEP_SIZE === 0) yield;
    }
    return root;
  }

  private begin(node: YamlNode, rest: Children, levels = 1): YamlNode {
    const depth = (this.open.at(-1)?.depth ?? 0) + levels;
    if (depth > MAX_DEPTH) throw syntaxError(0, `exceeded max depth of ${MAX_DEPTH}`);
    const read: YamlNode[] = [];
    node.children = read;
    this.open.push({ read, rest, depth });
    return node;
  }

  private root(): YamlNode {
    if (this.isAt('end')) return emptyNode(0);
    if (!this.isAt('%') && !this.isAt('---')) return this.node('block');
    this.header();
    return this.optionalNode('block', AFTER_DOCUMENT, 0);
  }

  private header(): void {
    let hasVersion = false;
    for (; this.isAt('%'); this.tokens.take()) {
      const { handle, text } = this.tokens.peek();
      if (handle) {
        if (this.tagPrefixes.has(handle)) this.fail('found duplicate %TAG directive');
        this.tagPrefixes.set(handle, text.slice(0, MAX_PREFIX_LENGTH));
      } else {
        if (hasVersion) this.fail('found duplicate %YAML directive');
        if (text !== '1.1') this.fail('found incompatible YAML document');
        hasVersion = true;
      }
    }
    if (!this.skip('---')) this.fail('did not find expected <document start>');
  }

  private isAt(type: TokenType): boolean {
    return this.tokens.peek().type === type;
  }

  private skip(type: TokenType): boolean {
    if (!this.isAt(type)) return false;
    this.tokens.take();
    return true;
  }

  /** For these errors Go counts lines from 0, so it names the line before the token. */
  private fail(problem: string, token = this.tokens.peek()): never {
    throw syntaxError(token.line, problem);
  }

  private optionalNode(place: Place, after: readonly TokenType[], line: number): YamlNode {
    return after.includes(this.tokens.peek().type) ? emptyNode(line) : this.node(place);
  }

  private node(place: Place): YamlNode {
    const node = emptyNode(this.tokens.peek().line);
    if (this.isAt('*')) return this.alias(node);
    const hasProperties = this.properties(node);
    const { type } = this.tokens.peek();
    if (type === 'plain' || type === 'string') {
      node.kind = type;
      node.text = this.tokens.take().text;
      return node;
    }
    const isUnindented = type === '-' && place === 'block mapping';
    if (isUnindented || type === '[' || (type === 'sequence' && place !== 'flow')) node.kind = 'sequence';
    else if (type === '{' || (type === 'mapping' && place !== 'flow')) node.kind = 'mapping';
    else return hasProperties ? node : this.fail('did not find expected node content');

    if (isUnindented) return this.begin(node, this.blockItems(AFTER_UNINDENTED_ITEM));
    this.tokens.take();
    if (type === 'mapping') return this.begin(node, this.blockMembers());
    return this.begin(node, type === 'sequence' ? this.blockSequence() : this.flowEntries(type === '[' ? ']' : '}'));
  }

  private alias(node: YamlNode): YamlNode {
    node.kind = 'alias';
    node.text = this.tokens.take().text;
    const anchored = this.anchors.get(node.text);
    if (!anchored) throw syntaxError(0, `unknown anchor '${node.text}' referenced`);
    node.children = [anchored];
    return node;
  }

  /** Reads an anchor and a tag, in either order, and returns whether there was one. */
  private properties(node: YamlNode): boolean {
    let anchor = this.isAt('&') ? this.tokens.take() : undefined;
    const tag = this.isAt('!') ? this.tokens.take() : undefined;
    if (tag && !anchor && this.isAt('&')) anchor = this.tokens.take();
    if (anchor) this.anchors.set(anchor.text, node);
    if (!tag) return anchor !== undefined;
    this.tokens.peek();
    const { handle, text } = tag;
    const prefix = this.tagPrefixes.get(handle) ?? (handle === '!!' ? STANDARD_TAG : handle);
    if (prefix === handle && handle.length > 2 && !this.tagPrefixes.has(handle))
      this.fail('found undefined tag handle', tag);
    node.tag = prefix + text;
    return true;
  }

  private *blockItems(after: readonly TokenType[]): Children {
    while (this.isAt('-')) yield this.optionalNode('block', after, this.tokens.take().line);
  }

  private *blockSequence(): Children {
    yield* this.blockItems(AFTER_ITEM);
    if (!this.skip('dedent')) this.fail("did not find expected '-' indicator");
  }

  private *blockMembers(): Children {
    while (this.isAt('?')) {
      yield this.optionalNode('block mapping', AFTER_MEMBER, this.tokens.take().line);
      const { line } = this.tokens.peek();
      yield this.skip(':') ? this.optionalNode('block mapping', AFTER_MEMBER, line) : emptyNode(line);
    }
    if (!this.skip('dedent')) this.fail('did not find expected key');
  }

  private *flowEntries(close: ']' | '}'): Children {
    while (!this.skip(close)) {
      const { line } = this.tokens.peek();
      if (!this.skip('?')) {
        yield this.node('flow');
        if (close === '}') yield emptyNode(this.tokens.peek().line);
      } else if (close === '}') yield* this.flowPair(close);
      else yield this.begin({ ...emptyNode(line), kind: 'mapping' }, this.flowPair(close), 0);
      if (!this.skip(',') && !this.isAt(close)) this.fail(`did not find expected ',' or '${close}'`);
    }
  }

  private *flowPair(close: ']' | '}'): Children {
    const hasKey = !this.isAt(':') && !this.isAt(',') && !this.isAt(close);
    // In a sequence, libyaml drops the token that stands in place of the key.
    yield hasKey ? this.node('flow') : emptyNode((close === ']' ? this.tokens.take() : this.tokens.peek()).line);
    const hasValue = this.skip(':') && !this.isAt(',') && !this.isAt(close);
    yield hasValue ? this.node('flow') : emptyNode(this.tokens.peek().line);
  }
}
