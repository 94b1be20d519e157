const LETTER = /\p{L}/uy;
const DIGITS = /\d*/y;

function isLetterAt(text: string, at: number): boolean {
  LETTER.lastIndex = at;
  return LETTER.test(text);
}

function digitsAt(text: string, at: number): string {
  DIGITS.lastIndex = at;
  return DIGITS.exec(text)?.[0] ?? '';
}

/** Whether the digits just before `at` are not all zeros. */
function continuesNumber(text: string, at: number): boolean {
  let before = at - 1;
  while (text[before] === '0') before--;
  return /\d/.test(text.charAt(before));
}

/** The order in which Go's YAML writes keys: numbers go by their value, `a2` before `a10`, and letters come last. */
export function compareKeys(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  if (at === left.length || at === right.length) return left.length - right.length;
  const byCode = (left.codePointAt(at) as number) - (right.codePointAt(at) as number);
  const [isLeftLetter, isRightLetter] = [isLetterAt(left, at), isLetterAt(right, at)];
  if (isLeftLetter || isRightLetter) return Number(isLeftLetter) - Number(isRightLetter) || byCode;
  const lead = (left[at] === '0' || right[at] === '0') && continuesNumber(left, at) ? '1' : '0';
  const [leftDigits, rightDigits] = [digitsAt(left, at), digitsAt(right, at)];
  return Number(lead + leftDigits) - Number(lead + rightDigits) || leftDigits.length - rightDigits.length || byCode;
}
