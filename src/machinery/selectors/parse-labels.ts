import { badRequest } from '../errors/status-error.ts';
import { Check } from '../validation/check.ts';
import { labelValue, qualifiedName } from '../validation/formats.ts';
import { asOneProblem } from './convert.ts';
import { isInt64, type LabelRequirement } from './labels.ts';
import { checkCount, checkLength } from './limits.ts';

const TOKEN = /==|!=|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const OPERATORS = new Map(
  Object.entries({ in: 'In', '=': 'In', '==': 'In', notin: 'NotIn', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' }),
);
const END = '';

const isWord = (token: string): boolean => token !== END && !'=!(),<>'.includes(token[0] as string);

/** Parses the `labelSelector` parameter. Throws a 400. With `takesAnyCommas`, `(a,,)` is a list of values too. */
export const parseLabelSelector = (text: string, takesAnyCommas = false): LabelRequirement[] =>
  text === '' ? [] : new Parser(text, takesAnyCommas).requirements();

class Parser {
  private readonly tokens: string[];
  private at = 0;

  constructor(
    text: string,
    private readonly takesAnyCommas: boolean,
  ) {
    checkLength(text);
    this.tokens = text.match(TOKEN) ?? [];
  }

  private get next(): string {
    return this.tokens[this.at] ?? END;
  }

  private take(): string {
    return this.tokens[this.at++] ?? END;
  }

  requirements(): LabelRequirement[] {
    const requirements: LabelRequirement[] = [];
    if (this.next === END) return requirements;
    for (let expected = "!, identifier, or 'end of string'"; ; expected = "identifier after ','") {
      if (this.next !== '!' && !isWord(this.next)) throw badRequest(`found '${this.next}', expected: ${expected}`);
      requirements.push(this.requirement());
      checkCount(requirements);
      const separator = this.take();
      if (separator === END) return requirements;
      if (separator !== ',') throw badRequest(`found '${separator}', expected: ',' or 'end of string'`);
    }
  }

  private fail(why: string): never {
    throw badRequest(`unable to parse requirement: ${why}`);
  }

  private word(): string {
    return isWord(this.next) ? this.take() : this.fail(`found '${this.next}', expected: identifier`);
  }

  private get atEndOfTerm(): boolean {
    return this.next === END || this.next === ',';
  }

  private requirement(): LabelRequirement {
    const negated = this.next === '!' && this.take() === '!';
    const key = this.word();
    const check = Check.root();
    if (!check.matches(key, asOneProblem(qualifiedName))) this.fail(check.summary());
    if (negated || this.atEndOfTerm) return { key, operator: negated ? 'DoesNotExist' : 'Exists', values: new Set() };

    const symbol = this.take();
    const operator = OPERATORS.get(symbol) ?? this.fail(`found '${symbol}', expected: in, notin, =, ==, !=, gt, lt`);
    const values = isWord(symbol) ? this.valueList() : new Set([this.atEndOfTerm ? '' : this.word()]);
    check.at('values').each([...values].sort(), (value, at) => {
      if (operator === 'Gt' || operator === 'Lt')
        at.holds(isInt64(value), value, "for 'Gt', 'Lt' operators, the value must be an integer");
      at.item(key).matches(value, asOneProblem(labelValue));
    });
    if (check.failed) this.fail(check.summary());
    return { key, operator, values };
  }

  /** A place with no word in it, as in `(a,)`, is the empty value. */
  private valueList(): Set<string> {
    const opening = this.take();
    if (opening !== '(') this.fail(`found '${opening}' expected: '('`);
    const values = new Set<string>();
    if (this.next !== ',' && this.next !== ')' && !isWord(this.next))
      this.fail(`found '${this.next}', expected: ',', ')' or identifier`);
    if (this.next === ')') values.add('');
    while (this.next !== ')') {
      const token = this.take();
      if (isWord(token)) {
        values.add(token);
        if (this.next !== ',' && this.next !== ')') this.fail(`found '${this.next}', expected: ',' or ')'`);
      } else if (token === ',') this.afterComma(values);
      else this.fail(`found '${token}', expected: ',', or identifier`);
    }
    this.take();
    return values;
  }

  /** Go takes commas in pairs, and cannot end a list on a pair: `(a,,b)` is read, but not `(a,,)`. */
  private afterComma(values: Set<string>): void {
    if (values.size === 0 || this.next === ')' || this.next === ',') values.add('');
    const isPair = !this.takesAnyCommas && this.next === ',' && this.take() === ',';
    if (isPair && this.tokens[this.at] === ')') this.fail(`found ')', expected: ',', or identifier`);
  }
}
