import { quote } from '../errors/status-error.ts';
import { finish, STEP_SIZE, type Steps } from '../steps/steps.ts';
import { getOwn, isObject, type Json, type JsonObject, narrowInteger, setOwn } from './value.ts';

/** Lower than upstream's 10,000, since `JSON.stringify` and our own walks recurse. */
export const MAX_DEPTH = 1000;
/** Of duplicate and unknown fields, this many of each are reported. */
export const MAX_STRICT_ERRORS = 100;

/** Input that cannot be decoded. The message is the one that clients of Kubernetes see. */
export class DecodeError extends Error {}

/** A number that is not an int64 as written, such as `80.0`. Only patches and decoding ever see one. */
export class NumberLiteral {
  constructor(readonly text: string) {}
}

/** `isObject`, where there may be NumberLiterals. */
export const isMap = (value: Json | undefined): value is JsonObject =>
  isObject(value) && !(value instanceof NumberLiteral);

export interface ParseOptions {
  /** The result goes straight to a built-in kind's schema: keep NumberLiterals. */
  typed?: boolean;
  /** Keep a NumberLiteral for a float that would be read back as an integer, such as `80.0`. */
  wholeFloats?: boolean;
  /** Keep each value of a repeated key, under a key of its own that `withoutRepeat` reads. */
  keepsRepeats?: boolean;
  maxDepth?: number;
}

/** Half a surrogate pair, which no parsed text holds. */
const REPEAT = /\ud800\d+$/;

export const withoutRepeat = (key: string): string => key.replace(REPEAT, '');

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const SPACE = /[ \t\r\n]*/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings
const STRING_STOP = /["\\\0-\x1f]/g;
const LITERALS = new Map<string, [string, Json]>([
  ['t', ['true', true]],
  ['f', ['false', false]],
  ['n', ['null', null]],
]);

/** V8 copies a slice up to this length, and keeps a longer one as a view. */
const MAX_COPIED_SLICE = 12;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** The slow path of `parseJson`: it loses nothing, fails in Go's words, and can stop halfway. */
export class ExactParser {
  readonly duplicates: string[] = [];
  private at = 0;
  /** In values read since the last step. */
  private work = 0;
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly text: string,
    private readonly options: ParseOptions,
  ) {}

  parse(): Json {
    return finish(this.inSteps());
  }

  *inSteps(): Steps<Json> {
    const container = this.container();
    const value = container ? yield* container : this.scalar();
    if (this.peek() !== undefined) this.fail('after top-level value');
    return value;
  }

  private peek(): string | undefined {
    if (this.text.charCodeAt(this.at) <= 0x20) {
      SPACE.lastIndex = this.at;
      SPACE.test(this.text);
      this.at = SPACE.lastIndex;
    }
    return this.text[this.at];
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private fail(where: string): never {
    if (this.at >= this.text.length) throw new DecodeError('unexpected end of JSON input');
    // Go names the first byte of the character.
    const byte = String.fromCharCode(Buffer.from(this.text.slice(this.at, this.at + 2))[0] ?? 0);
    const shown = byte === "'" ? "\\'" : byte === '"' ? byte : quote(byte).slice(1, -1);
    throw new DecodeError(`invalid character '${shown}' ${where}`);
  }

  /** Opens the object or list that comes next, if one does. */
  private container(): Steps<Json> | undefined {
    const first = this.peek();
    if (first !== '{' && first !== '[') return undefined;
    if (this.path.length >= (this.options.maxDepth ?? MAX_DEPTH)) this.fail('exceeded max depth');
    this.at++;
    return first === '{' ? this.object() : this.array();
  }

  private isDue(): boolean {
    if (++this.work < STEP_SIZE) return false;
    this.work = 0;
    return true;
  }

  private scalar(): Json {
    const first = this.peek() ?? '';
    if (first === '"') return this.string();
    const literal = LITERALS.get(first);
    if (!literal) return this.number();
    for (const expected of literal[0]) {
      if (this.text[this.at] !== expected) this.fail(`in literal ${literal[0]} (expecting '${expected}')`);
      this.at++;
    }
    return literal[1];
  }

  private *object(): Steps<JsonObject> {
    const object: JsonObject = {};
    if (this.take('}')) return object;
    do {
      if (this.peek() !== '"') this.fail('looking for beginning of object key string');
      const key = this.string();
      if (!this.take(':')) this.fail('after object key');
      this.path.push(key);
      const earlier = getOwn(object, key);
      if (earlier !== undefined) this.noteDuplicate();
      const container = this.container();
      const value = container ? yield* container : this.scalar();
      if (earlier !== undefined && this.options.keepsRepeats) object[`${key}\ud800${this.at}`] = value;
      else setOwn(object, key, value);
      this.path.pop();
      if (this.isDue()) yield;
    } while (this.take(','));
    if (!this.take('}')) this.fail('after object key:value pair');
    return object;
  }

  private *array(): Steps<Json[]> {
    const items: Json[] = [];
    if (this.take(']')) return items;
    do {
      this.path.push(items.length);
      const container = this.container();
      items.push(container ? yield* container : this.scalar());
      this.path.pop();
      if (this.isDue()) yield;
    } while (this.take(','));
    if (!this.take(']')) this.fail('after array element');
    return items;
  }

  private string(): string {
    const start = this.at++;
    // Most keys are this short, and a loop is quicker for them than a regular expression is to get going.
    for (let end = start + 1; end <= start + 1 + MAX_COPIED_SLICE; end++) {
      const code = this.text.charCodeAt(end);
      if (code === BACKSLASH || !(code >= 0x20)) break;
      if (code !== QUOTE) continue;
      this.at = end + 1;
      return this.text.slice(start + 1, end);
    }
    let escaped = false;
    for (;;) {
      STRING_STOP.lastIndex = this.at;
      this.at = STRING_STOP.test(this.text) ? STRING_STOP.lastIndex - 1 : this.text.length;
      if (this.text[this.at] === '"') break;
      if (this.text[this.at] !== '\\') this.fail('in string literal');
      escaped = true;
      const letter = this.text[++this.at] ?? ' ';
      if (!'"\\/bfnrtu'.includes(letter)) this.fail('in string escape code');
      this.at++;
      for (let digits = letter === 'u' ? 4 : 0; digits > 0; digits--, this.at++) {
        if (!/[0-9a-f]/i.test(this.text[this.at] ?? '')) this.fail('in \\u hexadecimal character escape');
      }
    }
    // A slice would keep the whole body in memory for as long as a label lives.
    const value = JSON.parse(this.text.slice(start, ++this.at)) as string;
    return escaped ? value.toWellFormed() : value;
  }

  private number(): Json {
    NUMBER.lastIndex = this.at;
    const match = NUMBER.exec(this.text);
    if (!match) this.fail(this.take('-') ? 'in numeric literal' : 'looking for beginning of value');
    const [text, fraction, exponent] = match;
    this.at += text.length;
    if (!fraction && !exponent && text.length <= 20) {
      if (text.length <= 15) return Number(text) || 0;
      const integer = BigInt(text);
      if (integer === BigInt.asIntN(64, integer)) return narrowInteger(integer);
    }
    const { typed, wholeFloats } = this.options;
    return typed || (wholeFloats && Number.isSafeInteger(Number(text)))
      ? (new NumberLiteral(text) as unknown as Json)
      : finiteNumber(text);
  }

  private noteDuplicate(): void {
    if (this.duplicates.length >= MAX_STRICT_ERRORS) return;
    const message = `duplicate field ${quote(formatPath(this.path))}`;
    this.work += message.length;
    if (!this.duplicates.includes(message)) this.duplicates.push(message);
  }
}

export function finiteNumber(text: string): number {
  const value = Number(text);
  if (Number.isFinite(value)) return value;
  throw new DecodeError(`json: cannot unmarshal number ${text} into Go value of type float64`);
}

/** `['spec', 'ports', 0]` is `spec.ports[0]`. */
export const formatPath = (path: readonly (string | number)[]): string =>
  path.map((step, i) => (typeof step === 'number' ? `[${step}]` : i === 0 ? step : `.${step}`)).join('');
