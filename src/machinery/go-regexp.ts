import { RE2JS } from 're2js';

/** The long names of Unicode's general categories, in lower case and without separators. */
const CATEGORIES = new Map(
  `C other, Cc control cntrl, Cf format, Cn unassigned, Co privateuse, Cs surrogate, L letter, LC casedletter,
  Ll lowercaseletter, Lm modifierletter, Lo otherletter, Lt titlecaseletter, Lu uppercaseletter, M mark combiningmark,
  Mc spacingmark, Me enclosingmark, Mn nonspacingmark, N number, Nd decimalnumber digit, Nl letternumber,
  No othernumber, P punctuation punct, Pc connectorpunctuation, Pd dashpunctuation, Pe closepunctuation,
  Pf finalpunctuation, Pi initialpunctuation, Po otherpunctuation, Ps openpunctuation, S symbol, Sc currencysymbol,
  Sk modifiersymbol, Sm mathsymbol, So othersymbol, Z separator, Zl lineseparator, Zp paragraphseparator,
  Zs spaceseparator`
    .split(',')
    .flatMap((line) => {
      const [short = '', ...long] = line.trim().split(' ');
      return [short.toLowerCase(), ...long].map((name) => [name, short] as const);
    }),
);

/** Quoted text and other escapes are matched only to be passed over. */
const ESCAPE = /\\Q.*?(?:\\E|$)|\\([pP]\{\^?)([\w -]{1,40})\}|\\([pP])([a-z])|\\./gs;

function classNameOf(given: string): string {
  const name = given.replace(/[_ -]/g, '').toLowerCase();
  return CATEGORIES.get(name) ?? name.charAt(0).toUpperCase() + name.slice(1);
}

/**
 * Compiles a user's expression as Go does, which also takes a Unicode class by its long name and in any case, such as
 * `\p{Letter}`. Throws an RE2JSSyntaxException.
 */
export function compileRegexp(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    const renamed = pattern.replace(ESCAPE, (part, start?: string, name = '', short?: string, letter = '') =>
      start ? `\\${start}${classNameOf(name)}}` : short ? `\\${short}${letter.toUpperCase()}` : part,
    );
    if (renamed === pattern) throw error;
    try {
      return RE2JS.compile(renamed);
    } catch (next) {
      // The message quotes what the user wrote.
      if (!(next instanceof Error) || !next.message.includes(renamed)) throw error;
      next.message = next.message.replace(renamed, () => pattern);
      throw next;
    }
  }
}
