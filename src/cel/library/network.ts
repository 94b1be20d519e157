import { quote } from '../../machinery/errors/status-error.ts';
import { type Address, formatAddress, parseAddress, parsePrefix } from '../../machinery/ip-syntax.ts';
import { type Cost, costBySize, traversal } from '../cost/model.ts';
import { BOOL, INT, opaqueType, STRING, type Type } from '../types.ts';
import { CelError, NO_SUCH_OVERLOAD, type Result, sizeOf, type Value, ValueObject } from '../values/value.ts';
import { func, type Library, method, type Overload, PARSER } from './declaration.ts';

const IP = opaqueType<Ip>('net.IP');
const CIDR = opaqueType<Cidr>('net.CIDR');

class Ip extends ValueObject {
  constructor(readonly address: Address) {
    super();
  }

  get type(): Type {
    return IP;
  }

  override get size(): number {
    return this.address.bits / 8;
  }

  equals(other: Value): boolean | CelError {
    if (!(other instanceof Ip)) return NO_SUCH_OVERLOAD;
    return other.address.bits === this.address.bits && other.address.value === this.address.value;
  }

  /** The first `length` bits. */
  leading(length: number): bigint {
    return this.address.value >> BigInt(this.address.bits - length);
  }

  get isV4(): boolean {
    return this.address.bits === 32;
  }
}

class Cidr extends ValueObject {
  constructor(
    readonly ip: Ip,
    readonly length: number,
  ) {
    super();
  }

  get type(): Type {
    return CIDR;
  }

  override get size(): number {
    return Math.ceil(this.length / 8);
  }

  equals(other: Value): boolean | CelError {
    return other instanceof Cidr ? other.length === this.length && other.ip.equals(this.ip) : NO_SUCH_OVERLOAD;
  }
}

const isMapped = ({ bits, value }: Address): boolean => bits === 128 && value >> 32n === 0xffffn;
const mappedRefusal = (text: string): string => `IPv4-mapped IPv6 address ${quote(text)} is not allowed`;

function toIp(text: string): Ip | CelError {
  const address = parseAddress(text);
  if (typeof address === 'string') {
    return new CelError(`IP Address ${quote(text)} parse error during conversion from string: ${address}`);
  }
  if (address.zone) return new CelError(`IP address ${quote(text)} with zone value is not allowed`);
  return isMapped(address) ? new CelError(mappedRefusal(text)) : new Ip(address);
}

function toCidr(text: string): Cidr | CelError {
  const context = 'network address parse error during conversion from string: ';
  const prefix = parsePrefix(text);
  // Kubernetes says it twice.
  if (typeof prefix === 'string') return new CelError(context + context + prefix);
  if (isMapped(prefix.address)) return new CelError(context + mappedRefusal(text));
  return new Cidr(new Ip(prefix.address), prefix.length);
}

function isCanonical(text: string): Result {
  const ip = toIp(text);
  return ip instanceof CelError ? ip : formatAddress(ip.address) === text;
}

const isUnspecified = (ip: Ip): boolean => ip.address.value === 0n;
const isLoopback = (ip: Ip): boolean => (ip.isV4 ? ip.leading(8) === 127n : ip.address.value === 1n);
const isLinkLocalUnicast = (ip: Ip): boolean => (ip.isV4 ? ip.leading(16) === 0xa9fen : ip.leading(10) === 0x3fan);
const isLinkLocalMulticast = (ip: Ip): boolean =>
  ip.isV4 ? ip.leading(24) === 0xe00000n : (ip.leading(16) & 0xff0fn) === 0xff02n;

function isGlobalUnicast(ip: Ip): boolean {
  const reachesMany = ip.isV4 ? ip.leading(4) === 0xen || ip.address.value === 0xffffffffn : ip.leading(8) === 0xffn;
  return !(reachesMany || isUnspecified(ip) || isLoopback(ip) || isLinkLocalUnicast(ip));
}

function containsIp({ ip: base, length }: Cidr, ip: Ip | CelError): Result {
  // Kubernetes loses the reason here, though not for a CIDR.
  if (ip instanceof CelError) return NO_SUCH_OVERLOAD;
  return base.isV4 === ip.isV4 && base.leading(length) === ip.leading(length);
}

function containsCidr(outer: Cidr, inner: Cidr | CelError): Result {
  return inner instanceof CelError ? inner : outer.length <= inner.length && containsIp(outer, inner.ip);
}

function masked({ ip, length }: Cidr): Cidr {
  const { bits } = ip.address;
  return new Cidr(new Ip({ bits, value: ip.leading(length) << BigInt(bits - length) }), length);
}

function containment(ofCidr: boolean, parses: boolean): { cost: Cost; parsesText: boolean } {
  const price = (prefixBytes: number, textSize: number): number =>
    traversal(prefixBytes, 2) + (ofCidr ? traversal(prefixBytes) + 1 : 0) + (parses ? traversal(textSize) : 0);
  return {
    parsesText: parses,
    cost: {
      estimate: (_, other) => ({ cost: price(16, other.max) }),
      actual: (cidr, other) => price(sizeOf(cidr), sizeOf(other)),
    },
  };
}

const predicates = (tests: Record<string, (ip: Ip) => boolean>): Overload[] =>
  Object.entries(tests).map(([name, test]) => method(name, [IP], BOOL, test));

export const network = (): Library => ({
  types: [IP, CIDR],
  overloads: [
    func('ip', [STRING], IP, toIp, PARSER),
    func('isIP', [STRING], BOOL, (text) => toIp(text) instanceof Ip, PARSER),
    func('ip.isCanonical', [STRING], BOOL, isCanonical, {
      cost: costBySize((size) => traversal(size, 2)),
      parsesText: true,
    }),
    func('string', [IP], STRING, (ip) => formatAddress(ip.address)),
    method('family', [IP], INT, (ip) => (ip.isV4 ? 4n : 6n)),
    ...predicates({ isUnspecified, isLoopback, isLinkLocalUnicast, isLinkLocalMulticast, isGlobalUnicast }),

    func('cidr', [STRING], CIDR, toCidr, PARSER),
    func('isCIDR', [STRING], BOOL, (text) => toCidr(text) instanceof Cidr, PARSER),
    func('string', [CIDR], STRING, ({ ip, length }) => `${formatAddress(ip.address)}/${length}`),
    method('ip', [CIDR], IP, (cidr) => cidr.ip),
    method('prefixLength', [CIDR], INT, (cidr) => BigInt(cidr.length)),
    method('masked', [CIDR], CIDR, masked),
    method('containsIP', [CIDR, STRING], BOOL, (cidr, text) => containsIp(cidr, toIp(text)), containment(false, true)),
    method('containsIP', [CIDR, IP], BOOL, containsIp, containment(false, false)),
    method(
      'containsCIDR',
      [CIDR, STRING],
      BOOL,
      (cidr, text) => containsCidr(cidr, toCidr(text)),
      containment(true, true),
    ),
    method('containsCIDR', [CIDR, CIDR], BOOL, containsCidr, containment(true, false)),
  ],
});
