import { expect, test } from 'vitest';
import { canonicalCidr, canonicalIp, cidrWarnings, interfaceAddress, ipWarnings, legacyCidr, legacyIp } from './ip.ts';

const holding = (texts) => texts.map((text) => expect.stringContaining(text));

test.each([
  ['127.0.0.1', [], []],
  ['2001:db8::1', [], []],
  ['127.000.0.010', ['leading 0s'], ['use "127.0.0.10"']],
  ['::ffff:127.0.0.1', ['IPv4-mapped'], ['use "127.0.0.1"']],
  ['2001:DB8:0::1', ['canonical form ("2001:db8::1")'], ['RFC 5952']],
])('%s is an address', (text, strictly, warnings) => {
  expect(legacyIp(text)).toEqual([]);
  expect(canonicalIp(text)).toEqual(holding(strictly));
  expect(ipWarnings('ip', text)).toEqual(holding(warnings));
});

test.each(['', '1.2.3', '1.2.3.256', '1.2.3.4/8', 'fe80::1%eth0', ' 1.2.3.4', '1::2::3'])(
  '%j is no address',
  (text) => {
    expect(legacyIp(text)).toEqual(holding(['must be a valid IP address']));
  },
);

test.each([
  ['127.1.0.0/16', [], []],
  ['127.1.0.1/16', ['bits set beyond'], ['should be "127.1.0.0/16" or "127.1.0.1/32"?']],
  ['127.1.0.0/016', ['leading 0s'], ['use "127.1.0.0/16"']],
  ['::ffff:127.1.0.0/112', ['IPv4-mapped'], ['use "127.1.0.0/16"']],
  ['2001:DB8::/64', ['canonical form'], ['RFC 5952']],
])('%s is a CIDR', (text, strictly, warnings) => {
  expect(legacyCidr(text)).toEqual([]);
  expect(canonicalCidr(text)).toEqual(holding(strictly));
  expect(cidrWarnings('cidr', text)).toEqual(holding(warnings));
});

test.each(['127.0.0.0', '127.0.0.0/33', '::/129', '127.0.0.0/-1', '/8'])('%s is no CIDR', (text) => {
  expect(legacyCidr(text)).toEqual(holding(['must be a valid CIDR']));
});

test('an interface address keeps its host bits', () => {
  expect(interfaceAddress('127.1.2.3/24')).toEqual([]);
  expect(interfaceAddress('::ffff:127.1.2.3/120')).toEqual(holding(['"127.1.2.3/24"']));
});
