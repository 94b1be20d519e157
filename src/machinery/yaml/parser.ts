// Tokens into the nodes of the first document. As in Go, what follows that document is not read.
import { MAX_DEPTH } from '../json/exact-parser.ts';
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

export function parseYaml(text: string, firstLine: number): { root: YamlNode; unreadLine: number | undefined } {
  const tokens = new Scanner(text, firstLine);
  const root = new Parser(tokens).document();
  // Go looks one token further, and reports what is wrong with that.
  const { type, line } = tokens.peek();
  return { root, unreadLine: AFTER_DOCUMENT.includes(type) ? undefined : line + 1 };
}

class Parser {
  private readonly anchors = new Map<string, YamlNode>();
  private readonly tagPrefixes = new Map<string, string>();
  private depth = 0;

  constructor(private readonly tokens: Scanner) {}

  document(): YamlNode {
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

    if (++this.depth > MAX_DEPTH) throw syntaxError(0, `exceeded max depth of ${MAX_DEPTH}`);
    if (isUnindented) node.children = this.blockItems(AFTER_UNINDENTED_ITEM);
    else {
      this.tokens.take();
      if (type === 'mapping') node.children = this.blockMembers();
      else if (type === 'sequence') node.children = this.blockSequence();
      else node.children = this.flowEntries(type === '[' ? ']' : '}');
    }
    this.depth--;
    return node;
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

  private blockItems(after: readonly TokenType[]): YamlNode[] {
    const items: YamlNode[] = [];
    while (this.isAt('-')) items.push(this.optionalNode('block', after, this.tokens.take().line));
    return items;
  }

  private blockSequence(): YamlNode[] {
    const items = this.blockItems(AFTER_ITEM);
    return this.skip('dedent') ? items : this.fail("did not find expected '-' indicator");
  }

  private blockMembers(): YamlNode[] {
    const members: YamlNode[] = [];
    while (this.isAt('?')) {
      members.push(this.optionalNode('block mapping', AFTER_MEMBER, this.tokens.take().line));
      const { line } = this.tokens.peek();
      members.push(this.skip(':') ? this.optionalNode('block mapping', AFTER_MEMBER, line) : emptyNode(line));
    }
    return this.skip('dedent') ? members : this.fail('did not find expected key');
  }

  private flowEntries(close: ']' | '}'): YamlNode[] {
    const entries: YamlNode[] = [];
    while (!this.skip(close)) {
      const { line } = this.tokens.peek();
      if (!this.skip('?')) {
        entries.push(this.node('flow'));
        if (close === '}') entries.push(emptyNode(this.tokens.peek().line));
      } else if (close === '}') entries.push(...this.flowPair(close));
      else entries.push({ ...emptyNode(line), kind: 'mapping', children: this.flowPair(close) });
      if (!this.skip(',') && !this.isAt(close)) this.fail(`did not find expected ',' or '${close}'`);
    }
    return entries;
  }

  private flowPair(close: ']' | '}'): YamlNode[] {
    const hasKey = !this.isAt(':') && !this.isAt(',') && !this.isAt(close);
    // In a sequence, libyaml drops the token that stands in place of the key.
    const key = hasKey ? this.node('flow') : emptyNode((close === ']' ? this.tokens.take() : this.tokens.peek()).line);
    const hasValue = this.skip(':') && !this.isAt(',') && !this.isAt(close);
    return [key, hasValue ? this.node('flow') : emptyNode(this.tokens.peek().line)];
  }
}
