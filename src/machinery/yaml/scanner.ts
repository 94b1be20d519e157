// Text into tokens, by the rules of libyaml, which Go's YAML follows. Indentation becomes tokens too:
//
//     a:        mapping ? plain :
//       - b     sequence - plain dedent dedent end
//
// Only a colon shows that what came before it was a key, so a token that may begin one is held back until that is known.
import { Cursor, END, endsWord, HASH, SPACE, TAB } from './cursor.ts';
import { scanAnchor, scanDirective, scanTag } from './scan-names.ts';
import { scanBlock, scanPlain, scanQuoted } from './scan-scalars.ts';

type Sign = '[' | ']' | '{' | '}' | ',' | '-' | '?' | ':' | '&' | '*' | '!' | '%' | '---' | '...';
/** A `string` is a quoted or block scalar. */
export type TokenType = Sign | 'plain' | 'string' | 'mapping' | 'sequence' | 'dedent' | 'end';

export class Token {
  text = '';
  handle = '';
  /** `must`: it stands where its collection can only go on with a key. */
  beginsKey: 'no' | 'may' | 'must' = 'no';

  constructor(
    readonly type: TokenType,
    readonly at: number,
    readonly line: number,
  ) {}
}

/** A key without `?` has its colon on the same line, and within so many characters. */
export const MAX_KEY_LENGTH = 1024;

export class Scanner {
  private readonly cursor: Cursor;
  private readonly queue: Token[] = [];
  /** The column of the innermost block collection, and of those around it. */
  private indent = -1;
  private readonly outerIndents: number[] = [];
  /** The token that may begin the current key, and the same outside each open bracket. */
  private key: Token | undefined;
  private readonly outerKeys: (Token | undefined)[] = [];
  private canBeginKey = true;

  constructor(text: string, firstLine: number) {
    this.cursor = new Cursor(text, firstLine);
  }

  peek(): Token {
    for (;;) {
      const token = this.queue[0];
      if (token && !this.mayBeginKey(token)) return token;
      this.scan();
    }
  }

  take(): Token {
    this.peek();
    return this.queue.shift() as Token;
  }

  private get inFlow(): boolean {
    return this.outerKeys.length > 0;
  }

  private scan(): void {
    const { cursor } = this;
    this.skipSpace();
    if (!this.inFlow) this.dedent(cursor.column);
    const sign = cursor.text.charAt(cursor.at);
    if (cursor.code() === END) {
      if (cursor.column > 0) cursor.line++;
      cursor.lineStart = cursor.at;
      this.endDocument('end');
    } else if (sign === '%' && cursor.column === 0) Object.assign(this.endDocument(sign), scanDirective(cursor));
    else if (cursor.isAtDocumentMarker()) {
      this.endDocument(sign === '-' ? '---' : '...');
      cursor.at += 3;
    } else if (!this.scanSign(sign)) {
      const token = this.beginNode('plain');
      const { text, lastLine } = scanPlain(cursor, this.indent + 1, this.inFlow);
      token.text = text;
      this.canBeginKey = cursor.line > lastLine;
    }
  }

  /** Returns false if a plain scalar begins here. */
  private scanSign(sign: string): boolean {
    const { cursor, inFlow } = this;
    switch (sign) {
      case '[':
      case '{':
        this.beginNode(sign);
        this.outerKeys.push(this.key);
        this.key = undefined;
        this.canBeginKey = true;
        break;
      case ']':
      case '}':
        this.separate(sign, false);
        this.key = this.outerKeys.pop();
        break;
      case ',':
        this.separate(sign, true);
        break;
      case '-':
        if (!endsWord(cursor.code(1))) return false;
        this.beginEntry('sequence', 'block sequence entries');
        this.separate(sign, true);
        break;
      case '?':
        if (!inFlow && !endsWord(cursor.code(1))) return false;
        this.beginEntry('mapping', 'mapping keys');
        this.separate(sign, !inFlow);
        break;
      case ':':
        if (!inFlow && !endsWord(cursor.code(1))) return false;
        this.endKey();
        break;
      default:
        return this.scanNode(sign);
    }
    cursor.at++;
    return true;
  }

  private scanNode(sign: string): boolean {
    const { cursor } = this;
    if (sign === '"' || sign === "'") this.beginNode('string').text = scanQuoted(cursor);
    else if (sign === '&' || sign === '*') this.beginNode(sign).text = scanAnchor(cursor);
    else if (sign === '!') Object.assign(this.beginNode(sign), scanTag(cursor));
    else if ((sign === '|' || sign === '>') && !this.inFlow)
      this.separate('string', true).text = scanBlock(cursor, this.indent);
    else if ('|>%@`\t'.includes(sign)) cursor.fail('found character that cannot start any token');
    else return false;
    return true;
  }

  /** A tab is space, except where it could be taken for indentation. */
  private skipSpace(): void {
    const { cursor, inFlow } = this;
    for (;;) {
      const code = cursor.code();
      if (code === SPACE || (code === TAB && (inFlow || !this.canBeginKey))) cursor.at++;
      else if (code === HASH) cursor.takeRestOfLine();
      else if (!cursor.takeBreak()) return;
      else if (!inFlow) this.canBeginKey = true;
    }
  }

  private add(type: TokenType): Token {
    const token = new Token(type, this.cursor.at, this.cursor.line);
    this.queue.push(token);
    return token;
  }

  private beginNode(type: TokenType): Token {
    const token = this.add(type);
    if (this.canBeginKey) {
      this.dropKey(this.key);
      token.beginsKey = !this.inFlow && this.cursor.column === this.indent ? 'must' : 'may';
      this.key = token;
    }
    this.canBeginKey = false;
    return token;
  }

  /** Adds a token that no key can reach across. */
  private separate(type: TokenType, canBeginKey: boolean): Token {
    this.dropKey(this.key);
    this.canBeginKey = canBeginKey;
    return this.add(type);
  }

  private endDocument(type: TokenType): Token {
    if (!this.inFlow) this.dedent(-1);
    return this.separate(type, false);
  }

  private beginEntry(collection: 'mapping' | 'sequence', what: string): void {
    if (this.inFlow) return;
    if (!this.canBeginKey) this.cursor.fail(`${what} are not allowed in this context`);
    if (this.indentTo(this.cursor.column)) this.add(collection);
  }

  private endKey(): void {
    const { key, queue, inFlow } = this;
    if (key && this.mayBeginKey(key)) {
      const place = queue.lastIndexOf(key);
      queue.splice(place, 0, new Token('?', key.at, key.line));
      if (!inFlow && this.indentTo(key.at - this.cursor.lineStart))
        queue.splice(place, 0, new Token('mapping', key.at, key.line));
      key.beginsKey = 'no';
      this.canBeginKey = false;
    } else {
      this.beginEntry('mapping', 'mapping values');
      this.canBeginKey = !inFlow;
    }
    this.add(':');
  }

  private mayBeginKey(token: Token): boolean {
    if (token.beginsKey === 'no') return false;
    if (token.line === this.cursor.line && this.cursor.at - token.at <= MAX_KEY_LENGTH) return true;
    this.dropKey(token);
    return false;
  }

  private dropKey(token: Token | undefined): void {
    if (token?.beginsKey === 'must') this.cursor.fail("could not find expected ':'");
    if (token) token.beginsKey = 'no';
  }

  /** Returns whether a new block collection begins at this column. */
  private indentTo(column: number): boolean {
    if (column <= this.indent) return false;
    this.outerIndents.push(this.indent);
    this.indent = column;
    return true;
  }

  private dedent(column: number): void {
    while (this.indent > column) {
      this.add('dedent');
      this.indent = this.outerIndents.pop() ?? -1;
    }
  }
}
