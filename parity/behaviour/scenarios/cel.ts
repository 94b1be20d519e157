/** Records, for each sample of a string, which of `rules` it breaks. `self` is that string. */
const onStrings = (rules, samples) => async (t) => {
  await t.define(t.schema.object({ value: t.schema.string({ maxLength: 64, ...t.schema.rules(...rules) }) }));
  await t.postWidgets(...samples.map((value) => ({ value })));
};

export default {
  async 'rules at several depths'(t) {
    const { array, integer, map, object, rules } = t.schema;
    await t.define(
      object(
        {
          min: integer(),
          max: integer(),
          list: array(integer(rules('self % 2 == 0')), { maxItems: 9 }),
          map: map(integer(rules({ rule: 'self > 0', message: 'must be positive' })), { maxProperties: 9 }),
        },
        rules('self.min <= self.max'),
      ),
    );
    await t.postWidgets(
      { min: 1, max: 2 },
      { min: 3, max: 2, list: [2, 3, 5] },
      { min: 1, max: 1, map: { a: 0 } },
      { min: 1 },
      { min: 'x', max: 1 },
    );
  },
  async 'transition rules'(t) {
    const { integer, object, rules, string } = t.schema;
    await t.define(
      object({
        id: string(rules({ rule: 'self == oldSelf', message: 'is immutable' })),
        count: integer(rules('self >= oldSelf')),
      }),
    );
    const widget = await t.must.apply(t.widget('w', { id: 'a', count: 2 }), 'alice');
    for (const spec of [{ id: 'b' }, { count: 1 }, { count: 3 }, { id: null }, { id: 'b' }])
      await t.patch(widget, 'merge', { spec });
  },
  async 'messageExpression, fieldPath and reason'(t) {
    const { integer, object, rules } = t.schema;
    await t.define(
      object(
        { size: integer(), absent: integer() },
        rules(
          { rule: 'self.size != 1', messageExpression: '"size is %d".format([self.size])', fieldPath: '.size' },
          { rule: 'self.size != 2', reason: 'FieldValueForbidden', message: 'not two' },
          { rule: 'self.size != 3', reason: 'FieldValueRequired', fieldPath: '.absent' },
          { rule: 'self.size != 4', messageExpression: '"%d".format([self.absent])', message: 'the fallback' },
        ),
      ),
    );
    await t.postWidgets({ size: 1 }, { size: 2 }, { size: 3 }, { size: 4 }, { size: 5 });
  },
  async 'rules that do not compile'(t) {
    const { integer, object, rules } = t.schema;
    for (const rule of [
      'self.absent > 1',
      'self.size == "one"',
      'self.size + 1',
      'nothing(self)',
      { rule: 'true', messageExpression: 'self.size' },
      { rule: 'true', fieldPath: '.absent' },
    ]) {
      await t.dryRun(t.definition(object({ size: integer() }, rules(rule))));
    }
  },
  async 'rules that would cost too much'(t) {
    const { array, object, rules, string } = t.schema;
    const pairs = rules('self.all(a, self.exists(b, a.contains(b)))');
    await t.dryRun(t.definition(object({ list: array(string(), pairs) })));
    await t.dryRun(t.definition(object({ list: array(string({ maxLength: 10 }), { maxItems: 10, ...pairs }) })), {
      pick: (body) => body.spec,
    });
  },
  async 'schema types as CEL sees them'(t) {
    const { integer, object, rules, string } = t.schema;
    await t.define(
      object({
        time: string({ format: 'date-time', ...rules('self + duration("24h") < timestamp("2021-01-01T00:00:00Z")') }),
        wait: string({ format: 'duration', ...rules('self <= duration("1m")') }),
        either: { 'x-kubernetes-int-or-string': true, ...rules('type(self) == int ? self < 10 : self == "all"') },
        escaped: object({ 'a-b': integer(), namespace: integer() }, rules('self.a__dash__b < self.__namespace__')),
      }),
    );
    await t.postWidgets(
      { time: '2020-12-30T00:00:00Z', wait: '60s', either: 'all', escaped: { 'a-b': 1, namespace: 2 } },
      { time: '2020-12-31T12:00:00Z' },
      { wait: '61s' },
      { either: 10 },
      { escaped: { 'a-b': 2, namespace: 2 } },
    );
  },
  async 'the list library'(t) {
    const { array, integer, object, rules } = t.schema;
    await t.define(
      object({
        list: array(integer(), {
          maxItems: 9,
          ...rules(
            'self.isSorted()',
            'self.sum() < 10',
            'self.min() > 0',
            'self.max() < 6',
            'self.indexOf(2) == self.lastIndexOf(2)',
          ),
        }),
      }),
    );
    await t.postWidgets({ list: [1, 2, 3] }, { list: [2, 7, 0, 2] }, { list: [] });
  },
  async 'the sets library'(t) {
    const { array, integer, object, rules } = t.schema;
    await t.define(
      object({
        list: array(integer(), {
          maxItems: 9,
          ...rules('sets.contains(self, [1])', 'sets.equivalent(self, [1, 2])', '!sets.intersects(self, [8, 9])'),
        }),
      }),
    );
    await t.postWidgets({ list: [2, 1, 1] }, { list: [1, 9] }, { list: [] });
  },
  async 'optional values'(t) {
    const { integer, object, rules } = t.schema;
    await t.define(
      object(
        { inner: object({ size: integer() }), limit: integer() },
        rules(
          'self.?inner.?size.orValue(5) <= self.?limit.orValue(4)',
          '!self.?limit.hasValue() || self.?limit != optional.of(0)',
        ),
      ),
    );
    await t.postWidgets({}, { limit: 5 }, { inner: { size: 0 }, limit: 0 }, { inner: { size: 4 } });
  },
  'the regex library': onStrings(
    [
      'self.matches("^[a-z]+[0-9]*")',
      'self.find("[0-9]+") == "12"',
      'self.findAll("[a-z]").size() == 2',
      'self.findAll("[0-9]", 1) == ["1"]',
    ],
    ['ab12', 'a1b2c3', ''],
  ),
  'the string library': onStrings(
    [
      'self.lowerAscii() == self',
      'self.split("-").size() == 2',
      'self.trim().replace("-", "").size() == 4',
      'self.substring(1, 3) == "b-"',
    ],
    ['ab-cd', ' AB-é', 'a'],
  ),
  'the url library': onStrings(
    [
      'isURL(self)',
      'url(self).getScheme() == "https"',
      'url(self).getHostname() == "a.test" && url(self).getPort() == "8"',
      'url(self).getEscapedPath() == "/x%20y"',
      'url(self).getQuery() == {"k": ["1", "2"]}',
    ],
    ['https://a.test:8/x y?k=1&k=2', '/only/path', 'relative'],
  ),
  'the quantity library': onStrings(
    [
      'isQuantity(self)',
      'quantity(self).isGreaterThan(quantity("1k"))',
      'quantity(self).isInteger()',
      'quantity(self).add(quantity("1Ki")).compareTo(quantity("2Ki")) == 0',
    ],
    ['1Ki', '500m', 'lots'],
  ),
  'the ip and cidr libraries': onStrings(
    [
      'isIP(self)',
      'ip(self).family() == 4',
      'ip(self).isLoopback()',
      'cidr("127.0.0.0/24").containsIP(self)',
      'ip.isCanonical(self)',
    ],
    ['127.0.0.5', '127.0.1.5', '2001:DB8::1', '127.0.0.01'],
  ),
  'the format library': onStrings(
    [
      '!format.dns1123Label().validate(self).hasValue()',
      '!format.named("qualifiedName").value().validate(self).hasValue()',
      { rule: 'self != "A_"', messageExpression: 'format.labelValue().validate("A_").value()[0]' },
    ],
    ['web-1', 'a.test/Name', 'A_'],
  ),
};
