// Addresses as Kubernetes' API fields read them: leading zeros are allowed, and `::ffff:1.2.3.4` is an IPv4 address.
import { type Address, formatAddress, parseAddress } from './ip-syntax.ts';

export type Ip = Pick<Address, 'bits' | 'value'>;
export type IpFamily = 'IPv4' | 'IPv6';

export interface Cidr {
  /** As written, which may have bits set past the prefix. */
  readonly address: Ip;
  readonly network: Ip;
  readonly prefixLength: number;
}

function parseLoosely(text: string): Ip | undefined {
  const address = parseAddress(text.replace(/(?<![\da-f])0+(?=[\da-f])/gi, ''));
  return typeof address === 'string' || address.zone ? undefined : { bits: address.bits, value: address.value };
}

export const isIpv4Mapped = ({ bits, value }: Ip): boolean => bits === 128 && value >> 32n === 0xffffn;

const unmapped = (ip: Ip): Ip => (isIpv4Mapped(ip) ? { bits: 32, value: ip.value & 0xffffffffn } : ip);

export function parseIp(text: string | null | undefined): Ip | undefined {
  const ip = text ? parseLoosely(text) : undefined;
  return ip && unmapped(ip);
}

export function parseCidr(text: string | null | undefined): Cidr | undefined {
  const [, written = '', length = ''] = /^([^/]+)\/(\d+)$/.exec(text ?? '') ?? [];
  const address = parseLoosely(written);
  if (!address || Number(length) > address.bits) return undefined;
  const hostBits = address.bits - Number(length);
  const network = unmapped({ bits: address.bits, value: (address.value >> BigInt(hostBits)) << BigInt(hostBits) });
  return { address: unmapped(address), network, prefixLength: network.bits - hostBits };
}

export const formatIp = (ip: Ip): string => formatAddress(ip);

/** A host as it is to be dialled. The system would read `0177.0.0.1` as octal, where the API's checks read 177. */
export function hostToDial(host: string): string {
  const ip = parseIp(host);
  return ip ? formatIp(ip) : host;
}

export const formatCidr = ({ network, prefixLength }: Cidr): string => `${formatIp(network)}/${prefixLength}`;

export const familyOf = ({ bits }: Ip): IpFamily => (bits === 32 ? 'IPv4' : 'IPv6');

export const sameIp = (left: Ip, right: Ip): boolean => left.bits === right.bits && left.value === right.value;

export const addressCount = ({ network, prefixLength }: Cidr): bigint => 1n << BigInt(network.bits - prefixLength);

export const contains = (cidr: Cidr, { bits, value }: Ip): boolean =>
  bits === cidr.network.bits && value >= cidr.network.value && value - cidr.network.value < addressCount(cidr);

export const isUnspecified = ({ value }: Ip): boolean => value === 0n;

export const isLoopback = ({ bits, value }: Ip): boolean => (bits === 32 ? value >> 24n === 127n : value === 1n);

/** 169.254.0.0/16 and fe80::/10. */
export const isLinkLocalUnicast = ({ bits, value }: Ip): boolean =>
  bits === 32 ? value >> 16n === 0xa9fen : value >> 118n === 0x3fan;

/** 224.0.0.0/24 and ffx2::/16. */
export const isLinkLocalMulticast = ({ bits, value }: Ip): boolean =>
  bits === 32 ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n;

/** The one after the network's own address. */
export function firstAddressOf(cidr: string | undefined): string | undefined {
  const network = parseCidr(cidr)?.network;
  return network && formatIp({ ...network, value: network.value + 1n });
}
