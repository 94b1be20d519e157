import { describe, expect, it } from 'vitest';
import { runRule } from '../fixtures.ts';
import { kubernetesEnvironments } from '../kubernetes.ts';

const environment = kubernetesEnvironments().forStored;
const BAD_URL = 'URL parse error during conversion from string: parse';
const BAD_IP = 'parse error during conversion from string: ParseAddr';

/** An expression that is true, or one with the text that it gives or fails with. */
const TABLES = {
  strings: [
    ["'a😁b'.size() == 3 && 'a😁b'.indexOf('b') == 2 && 'a😁b'.charAt(1) == '😁'"],
    ["'\\uffff' < '😁'"],
    ["'ab'.replace('', '-', 2) + 'ab'.replace('', '-')", '-a-b-a-b-'],
    ["'a,b,c'.split(',', 2) == ['a', 'b,c']"],
    ["'abc'.substring(2, 1)", 'invalid substring range. start: 2, end: 1'],
    ['string(1500000.0)', '1.5e+06'],
    ["'%f %.0f %.0f %e'.format([1500000.0, 0.5, 1.5, 1234.5])", '1,500,000.000000 0 2 1.234500×10⁰³'],
    ["'%s'.format([[1.5, 'a', {'k': duration('1m')}]])", '[1.500000, "a", {"k":duration("60s")}]'],
  ],
  regex: [
    ["'a1b22'.find('[0-9]{2}')", '22'],
    ["'ab cd'.findAll('[a-z]*') == ['ab', 'cd'] && 'abc'.findAll('.', 2) == ['a', 'b']"],
    ["'a'.find('a' + '(')", 'Illegal regex: error parsing regexp: missing closing ): `a(`'],
  ],
  lists: [
    ['[1, 2, 2].isSorted() && ![2, 1].isSorted()'],
    ["[1, 2].sum() == 3 && [duration('1s'), duration('1s')].sum() == duration('2s')"],
    ["['b', 'a'].min() + ['b', 'a'].max()", 'ab'],
    ['[1].filter(x, false).min()', 'min called on empty list'],
    ['[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(3) == -1'],
    ["dyn(['a']).sum()", 'no such overload: sum(list)'],
    ['sets.contains([1, 2], [2, 2]) && sets.equivalent([1, 2], [2, 1, 1]) && !sets.intersects([1], [2])'],
  ],
  'list extensions': [
    ["[3, 1, 2].sort() == [1, 2, 3] && ['bb', 'a'].sortBy(x, x.size()) == ['a', 'bb']"],
    ['[[1], [2, 1]].flatten().distinct().reverse() == [2, 1] && lists.range(4).slice(1, 3) == [1, 2]'],
    ['[1].slice(0, 2)', 'cannot slice(0, 2), list is length 1'],
    ["[dyn(1), dyn('a')].sort()", 'list elements must have the same type'],
  ],
  time: [
    ["string(timestamp('2020-03-04T05:06:07.120+02:00') + duration('1h'))", '2020-03-04T06:06:07.12+02:00'],
    ["timestamp('2020-07-01T00:00:00Z').getHours('America/New_York') == 20"],
    ["timestamp(0).getHours('Nowhere/Land')", 'unknown time zone Nowhere/Land'],
  ],
  url: [
    ["url('https://u@a.test:8/x y/%2F?k=1#f').getEscapedPath()", '/x%20y//'],
    [
      "[url('HTTP://[::1]:80/')].map(u, [u.getScheme(), u.getHost(), u.getHostname(), u.getPort()])[0].join(' ')",
      'http [::1]:80 ::1 80',
    ],
    ["url('/?k=1&k=2&z=a+b&%zz=1').getQuery() == {'k': ['1', '2'], 'z': ['a b']}"],
    ["url('http://a/b c') == url('http://a/b%20c') && !isURL('relative')"],
    ["url('relative')", `${BAD_URL} "relative": invalid URI for request`],
    ["url('http://a:x')", `${BAD_URL} "http://a:x": invalid port ":x" after host`],
  ],
  network: [
    ["string(ip('2001:DB8:0:0:1:0:0:1'))", '2001:db8::1:0:0:1'],
    ["ip.isCanonical('::1') && !ip.isCanonical('0::1') && ip('::1').isLoopback() && ip('::1').family() == 6"],
    [
      "ip('fe80::1').isLinkLocalUnicast() && ip('224.0.0.1').isLinkLocalMulticast() && !ip('ff02::1').isGlobalUnicast()",
    ],
    ["ip('127.0.0.01')", `IP Address "127.0.0.01" ${BAD_IP}("127.0.0.01"): IPv4 field has octet with leading zero`],
    ["ip('1::2::3')", `IP Address "1::2::3" ${BAD_IP}("1::2::3"): multiple :: in address (at ":3")`],
    ["ip('::ffff:127.0.0.1')", 'IPv4-mapped IPv6 address "::ffff:127.0.0.1" is not allowed'],
    ["string(cidr('127.1.2.3/8').masked())", '127.0.0.0/8'],
    ["cidr('127.0.0.0/24').containsIP('127.0.0.5') && !cidr('127.0.0.0/24').containsCIDR('127.0.0.0/23')"],
    ["!cidr('::/0').containsIP('127.0.0.1') && !isCIDR('127.0.0.0/33')"],
  ],
  quantity: [
    [
      "quantity('1k') == quantity('1000') && quantity('1Ki').isGreaterThan(quantity('1k')) && sign(quantity('-1')) == -1",
    ],
    ["quantity('50k').add(20).sub(quantity('100k')).asInteger() == -49980"],
    ["['1.5G', '1Ki', '1.5Gi', '1000m', '100E'].filter(q, quantity(q).isInteger()) == ['1.5G', '1Ki']"],
    ["string(quantity('0.3').asApproximateFloat())", '0.30000000000000004'],
    ["quantity('500m').asInteger()", 'cannot convert value to integer'],
  ],
  semver: [
    ["semver('1.2.3-a.1').isLessThan(semver('1.2.3-a.b')) && semver('1.2.3-a').compareTo(semver('1.2.3')) == -1"],
    ["semver('1.2.3') == semver('1.2.3+build') && semver('v01.2', true).minor() == 2 && !isSemver('v1.2.3')"],
    ["semver('01.2.3')", 'Major number must not contain leading zeroes "01"'],
    ["semver('1.2')", 'No Major.Minor.Patch elements found'],
  ],
  format: [
    ["!format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1123Label().validate('a-').hasValue()"],
    ["format.named('uuid').value().validate('x').value()[0]", 'does not match the UUID format'],
    ["!format.named('other').hasValue() && !format.datetime().validate('2020-02-29T00:00:00Z').hasValue()"],
    ["format.date().validate('2021-02-29').value()[0]", 'invalid date'],
  ],
};

describe.each(Object.entries(TABLES))('%s', (_, table) => {
  for (const [rule, expected = true] of table) it(rule, () => expect(runRule(environment, rule)).toBe(expected));
});
