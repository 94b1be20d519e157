// A type-checking warning names its field in kubectl's JSONPath, which allows far more than keelson ever evaluates.

const WORD = /[\p{L}\p{Nd}_][^ \t\r\n.,[\]$@{}]*/uy;
const FIELD = /\.(?:\\[\s\S]|[^ \t\r\n.,[\]$@{}\\])*/y;
const NUMBER = /[+\-\d][\d.]*/y;
const QUOTED = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/y;
const FILTER = /\[\?\([^)\n]*\)]/y;
const SUBSCRIPT = /\[[^\]\n]*]/y;
const INDEX = /^(?:\*|'[^']*'|-?\d*(?::-?\d*){0,2})$/;
/** Between two actions there may be any text. */
const FILLER = /[ @$]|}[^{]*\{?/y;

/** What is wrong with the syntax, if anything is. */
export function fieldReferenceProblem(reference: string): string | undefined {
  const text = `${reference}}`;
  let at = 0;
  const take = (token: RegExp): string | undefined => {
    const sticky = new RegExp(token);
    sticky.lastIndex = at;
    const taken = sticky.exec(text)?.[0];
    at += taken?.length ?? 0;
    return taken;
  };
  let afterDescent = false;
  while (at < text.length) {
    if (take(FILLER)) continue;
    const character = String.fromCodePoint(text.codePointAt(at) ?? 0);
    if (text.startsWith('..', at)) {
      if (afterDescent) return 'invalid multiple recursive descent';
      at += 2;
      afterDescent = !take(WORD);
      continue;
    }
    afterDescent = false;
    if (text.startsWith('[?(', at)) {
      if (!take(FILTER)) return text.includes(')', at) ? 'unclosed array expect ]' : 'unterminated filter';
    } else if (character === '[') {
      const indexes = take(SUBSCRIPT)?.slice(1, -1).split(',');
      if (!indexes) return 'unterminated array';
      const bad = indexes.find((index) => !INDEX.test(indexes.length > 1 ? index.trim() : index));
      if (bad !== undefined) return `invalid array index ${bad}`;
    } else if (character === '"' || character === "'") {
      if (!take(QUOTED)) return 'unterminated quoted string';
    } else {
      const number = take(NUMBER);
      if (number && Number.isNaN(Number(number))) return `cannot parse number ${number}`;
      if (!number && !take(FIELD) && !take(WORD)) return unrecognized(character);
    }
  }
  return undefined;
}

function unrecognized(character: string): string {
  if (character === '\n' || character === '\r') return 'unclosed action';
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  return `unrecognized character in action: U+${code}${/[\p{C}\p{Z}]/u.test(character) ? '' : ` '${character}'`}`;
}
