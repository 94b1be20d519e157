const MAX_EXACT_DIGITS = 100;

/** Go's `%f`. Unlike `toFixed`, it never uses an exponent, and rounds a tie to the even digit. */
export function fixedPoint(value: number, precision: number): string {
  const sign = value < 0 || Object.is(value, -0) ? '-' : '';
  const magnitude = Math.abs(value);
  if (magnitude >= 1e21) return sign + BigInt(magnitude) + (precision > 0 ? `.${'0'.repeat(precision)}` : '');
  const exact = magnitude.toFixed(MAX_EXACT_DIGITS);
  if (precision >= MAX_EXACT_DIGITS) return sign + exact + '0'.repeat(precision - MAX_EXACT_DIGITS);
  const cut = exact.length - MAX_EXACT_DIGITS + precision;
  const truncated = exact.slice(0, cut).replace(/\.$/, '');
  const tiesDown = /^50*$/.test(exact.slice(cut)) && Number(truncated.at(-1)) % 2 === 0;
  return sign + (tiesDown ? truncated : magnitude.toFixed(precision));
}

const nonFinite = (value: number): string => (Number.isNaN(value) ? 'NaN' : value > 0 ? '∞' : '-∞');

/** As American English writes it: `1,234.50`. */
export function localFixedPoint(value: number, precision: number): string {
  if (!Number.isFinite(value)) return nonFinite(value);
  return fixedPoint(value, precision).replace(/\d+/, (whole) => {
    const lead = whole.length % 3 || 3;
    return whole.slice(0, lead) + whole.slice(lead).replace(/.../g, ',$&');
  });
}

const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** `1.052033×10⁰³`. The precision of a clause is taken for its width. */
export function localScientific(value: number, width: number): string {
  if (!Number.isFinite(value)) return nonFinite(value).padStart(width);
  const [digits, exponent = ''] = value.toExponential(6).split('e');
  const raised = [...exponent.slice(1).padStart(2, '0')].map((digit) => SUPERSCRIPTS[Number(digit)]).join('');
  return `${digits}×10${exponent.startsWith('-') ? '⁻' : ''}${raised}`.padStart(width);
}
