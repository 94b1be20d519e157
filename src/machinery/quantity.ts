export type QuantityFormat = 'DecimalSI' | 'BinarySI' | 'DecimalExponent';

/** The message is the one that clients of Kubernetes see. */
export class QuantityError extends Error {}

const GRAMMAR = /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[+-]?\d*)$/;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = -9;
const MAX_INT64 = 2n ** 63n - 1n;
/** Converting digits to a bigint and back is worse than linear, so their number is limited. */
const MAX_DIGITS = 1000;

const abs = (value: bigint): bigint => (value < 0n ? -value : value);
const powerOfTen = (exponent: number): bigint => 10n ** BigInt(exponent);
const digitCount = (value: bigint): number => abs(value).toString().length;

/** An exact amount, `digits × 10^exponent`, that remembers how it likes to be written. */
export class Quantity {
  private constructor(
    private readonly digits: bigint,
    private readonly exponent: number,
    readonly format: QuantityFormat,
    private readonly text?: string,
  ) {}

  static readonly zero: Quantity = new Quantity(0n, 0, 'DecimalSI');

  /** `digits × 10^exponent`. */
  static of(digits: number | bigint, format: QuantityFormat = 'DecimalSI', exponent = 0): Quantity {
    return new Quantity(BigInt(digits), exponent, format);
  }

  /** Throws a QuantityError. */
  static parse(text: string): Quantity {
    const match = text === '' ? null : GRAMMAR.exec(text);
    if (!match) {
      throw new QuantityError(
        "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
      );
    }
    const [, sign, paddedWhole = '', fraction = '', suffix = ''] = match;
    const { format, power } = readSuffix(suffix);
    const whole = paddedWhole.replace(/^0+/, '') || '0';
    const written = whole + fraction;
    if (written.length > MAX_DIGITS) throw new QuantityError('unable to parse numeric part of quantity');
    const digits = sign === '-' ? -BigInt(written) : BigInt(written);

    // Kubernetes keeps the text of what looks canonical at a glance, so "+1" and "1.500" survive.
    if (format === 'BinarySI') {
      const fitsInt64 = whole.length <= 14 - power * 3;
      if (fraction === '' && fitsInt64 && digits % 8n !== 0n) {
        return new Quantity(digits << BigInt(power * 10), 0, format, text);
      }
      return new Quantity(digits << BigInt(power * 10), -fraction.length, format).roundedUpTo(NANO).withinBinaryRange();
    }
    const exponent = power - fraction.length;
    const looksCanonical =
      written.length <= 18 && exponent >= NANO && exponent % 3 === 0 && whole !== '0' && !written.endsWith('000');
    return new Quantity(digits, exponent, format, looksCanonical ? text : undefined).roundedUpTo(NANO);
  }

  get sign(): -1 | 0 | 1 {
    return this.digits < 0n ? -1 : this.digits > 0n ? 1 : 0;
  }

  compare(other: Quantity): -1 | 0 | 1 {
    if (this.sign !== other.sign) return this.sign < other.sign ? -1 : 1;
    if (this.sign === 0) return 0;
    // Sizes decide first, so that 1e9999999 is never spelled out.
    const gap = this.magnitude - other.magnitude;
    if (gap !== 0) return gap * this.sign < 0 ? -1 : 1;
    const exponent = Math.min(this.exponent, other.exponent);
    const [left, right] = [this.digitsAt(exponent), other.digitsAt(exponent)];
    return left < right ? -1 : left > right ? 1 : 0;
  }

  plus(other: Quantity): Quantity {
    if (this.sign === 0) return new Quantity(other.digits, other.exponent, other.format);
    if (other.sign === 0) return new Quantity(this.digits, this.exponent, this.format);
    // A term this much smaller would need more digits than a quantity may have.
    if (Math.abs(this.magnitude - other.magnitude) > MAX_DIGITS) return this.magnitude > other.magnitude ? this : other;
    const exponent = Math.min(this.exponent, other.exponent);
    return new Quantity(this.digitsAt(exponent) + other.digitsAt(exponent), exponent, this.format);
  }

  minus(other: Quantity): Quantity {
    return this.plus(other.times(-1));
  }

  times(factor: number | bigint): Quantity {
    return new Quantity(this.digits * BigInt(factor), this.exponent, this.format);
  }

  /** Rounds away from zero to a multiple of `10^exponent`. */
  roundedUpTo(exponent: number): Quantity {
    if (this.exponent >= exponent) return this;
    if (this.magnitude < exponent) return new Quantity(BigInt(this.sign), exponent, this.format);
    const unit = powerOfTen(exponent - this.exponent);
    const rounded = ((abs(this.digits) + unit - 1n) / unit) * BigInt(this.sign);
    return new Quantity(rounded, exponent, this.format);
  }

  get isInteger(): boolean {
    return this.roundedUpTo(0).compare(this) === 0;
  }

  /** How many units of `10^exponent` this is, rounded away from zero and held within 64 bits. */
  scaled(exponent = 0): bigint {
    if (this.sign === 0) return 0n;
    if (this.magnitude - exponent > 19) return MAX_INT64 * BigInt(this.sign);
    const units = this.roundedUpTo(exponent).digitsAt(exponent);
    return abs(units) > MAX_INT64 ? MAX_INT64 * BigInt(this.sign) : units;
  }

  toNumber(): number {
    return Number(`${this.digits}e${this.exponent}`);
  }

  toString(): string {
    if (this.text !== undefined) return this.text;
    if (this.sign === 0) return '0';
    if (this.format === 'BinarySI' && this.magnitude <= MAX_DIGITS && this.isInteger) {
      let digits = this.roundedUpTo(0).digitsAt(0);
      if (abs(digits) >= 1024n) {
        let power = 0;
        for (; digits % 1024n === 0n; power++) digits /= 1024n;
        return `${digits}${BINARY_SUFFIXES[power] ?? ''}`;
      }
    }
    const written = this.digits.toString();
    let length = written.length;
    while (written[length - 1] === '0') length--;
    const exact = this.exponent + written.length - length;
    const exponent = Math.floor(exact / 3) * 3;
    const number = written.slice(0, length) + '0'.repeat(exact - exponent);
    if (this.format === 'DecimalExponent') return exponent === 0 ? number : `${number}e${exponent}`;
    return number + (DECIMAL_SUFFIXES[(exponent - NANO) / 3] ?? '');
  }

  /** The amount is below `10^magnitude`. */
  private get magnitude(): number {
    return digitCount(this.digits) + this.exponent;
  }

  private digitsAt(exponent: number): bigint {
    return exponent === this.exponent ? this.digits : this.digits * powerOfTen(this.exponent - exponent);
  }

  private withinBinaryRange(): Quantity {
    if (this.magnitude >= 19 && this.times(this.sign).compare(Quantity.of(MAX_INT64)) > 0) {
      return Quantity.of(MAX_INT64 * BigInt(this.sign), 'BinarySI');
    }
    return this.sign !== 0 && this.magnitude <= 0 ? new Quantity(this.digits, this.exponent, 'DecimalSI') : this;
  }
}

/** `power` counts tens, or for a binary suffix, 1024s. */
function readSuffix(suffix: string): { format: QuantityFormat; power: number } {
  const decimal = DECIMAL_SUFFIXES.indexOf(suffix);
  if (decimal >= 0) return { format: 'DecimalSI', power: decimal * 3 + NANO };
  const binary = BINARY_SUFFIXES.indexOf(suffix);
  if (binary >= 0) return { format: 'BinarySI', power: binary };
  const power = /^[eE][+-]?\d+$/.test(suffix) ? Number(suffix.slice(1)) : Number.NaN;
  if (Math.abs(power) < 2 ** 31) return { format: 'DecimalExponent', power };
  throw new QuantityError("unable to parse quantity's suffix");
}

/** Covers most real quantities: no leading or trailing zeros to move, and nothing to round. */
const PLAINLY_CANONICAL = /^(?:0|[1-9]\d{0,2}(?:[mkMGT]|[KMGT]i)?)$/;

/** The text that Kubernetes stores for a quantity. Throws a QuantityError. */
export function canonicalQuantity(text: string): string {
  return PLAINLY_CANONICAL.test(text) ? text : Quantity.parse(text).toString();
}
