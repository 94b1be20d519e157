// What a schema's keywords and rules do, where that differs between releases.

const tryEach = async (t, ...specs) => {
  for (const spec of specs) await t.apply(t.widget('w', spec), 'alice&dryRun=All');
};
const accepted = { pick: () => 'accepted' };
const withRules = (t, ...rules) => t.schema.object({ text: t.schema.string() }, t.schema.rules(...rules));

export default {
  async 'the formats of numbers'(t) {
    const { array, integer, object } = t.schema;
    const number = (format) => ({ type: 'number', format });
    await t.define(
      object({
        small: integer({ format: 'int32' }),
        large: integer({ format: 'int64' }),
        plain: integer(),
        odd: integer({ format: 'date' }),
        single: number('float'),
        double: number('double'),
        list: array(integer({ format: 'int32' })),
        either: { 'x-kubernetes-int-or-string': true, format: 'int32' },
      }),
    );
    const widget = await t.must.apply(t.widget('w', {}), 'alice');
    for (const field of ['small', 'large', 'plain', 'odd', 'single', 'double', 'either'])
      for (const value of [2 ** 31 - 1, 2 ** 31, -(2 ** 31), -(2 ** 31) - 1, 1.5, 1e39, true, 'text', {}])
        await t.patch(widget, 'merge', { spec: { [field]: value } }, { at: '?dryRun=All', ...accepted });
    await tryEach(t, { list: [1, 2 ** 40] });
  },
  async 'bounds that their type cannot hold'(t) {
    const { integer, object } = t.schema;
    await t.define(
      object({
        most: integer({ format: 'int32', maximum: 2 ** 32 }),
        least: integer({ minimum: 1.5 }),
        step: integer({ multipleOf: 2.5 }),
      }),
    );
    await tryEach(t, { most: 1 }, { most: 2 ** 33 }, { least: 1 }, { least: 2 }, { step: 4 }, { step: 5 });
    await t.dryRun(t.definition(object({ size: integer({ format: 'int32', default: 2 ** 31 }) })), accepted);
  },
  async 'the formats of names'(t) {
    const { object, string } = t.schema;
    await t.define(object({ short: string({ format: 'k8s-short-name' }), long: string({ format: 'k8s-long-name' }) }));
    for (const name of ['a-b', 'a.b', 'A', '', 'a'.repeat(64)]) await tryEach(t, { short: name }, { long: name });
  },
  async 'warnings about formats and sets'(t) {
    const { array, integer, object, string } = t.schema;
    const setOf = (items) => array(items, { 'x-kubernetes-list-type': 'set' });
    const atomic = object({}, { 'x-kubernetes-map-type': 'atomic' });
    for (const field of [
      string({ format: 'k8s-short-name' }),
      string({ format: 'int32' }),
      integer({ format: 'int32' }),
      integer({ format: 'uint8' }),
      { type: 'number', format: 'int64' },
      { type: 'boolean', format: 'date' },
      { 'x-kubernetes-int-or-string': true, format: 'int-or-string' },
      setOf(string()),
      object({ a: setOf(atomic), b: setOf(array(string(), { 'x-kubernetes-list-type': 'atomic' })) }),
    ])
      await t.dryRun(t.definition(object({ field })), accepted);
    const crd = await t.define(object({ a: setOf(atomic), b: integer({ format: 'uint8' }) }));
    await t.patch(crd, 'merge', { metadata: { labels: { a: 'b' } } }, accepted);
  },
  async 'the value that a failed rule shows'(t) {
    const { array, integer, object, rules, string } = t.schema;
    const never = rules(
      'false',
      { rule: 'false', reason: 'FieldValueDuplicate' },
      { rule: 'false', messageExpression: '"no"' },
    );
    const fields = {
      text: string(never),
      time: string({ format: 'date-time', ...never }),
      count: integer(never),
      ratio: { type: 'number', ...never },
      flag: { type: 'boolean', ...never },
      either: { 'x-kubernetes-int-or-string': true, ...never },
      list: array(string(), never),
      inner: object({ a: string() }, never),
    };
    await t.define(object(fields));
    await tryEach(t, { text: 'a"b' }, { time: '2020-01-01T00:00:00Z' }, { count: 3 }, { ratio: 1.5 }, { ratio: 1e21 });
    await tryEach(t, { flag: false }, { either: 1 }, { either: 'a' }, { list: ['a'] }, { inner: { a: 'b' } });
  },
  async 'functions that new rules may call'(t) {
    for (const rule of [
      '[2, 1].sort() == [1, 2].slice(0, 2)',
      'lists.range(3).reverse().distinct().size() == 3',
      '[[1]].flatten().sortBy(x, -x) == [1]',
      '[1].includes(1)',
      'duration(self.text.size()) > duration("1s")',
      'lists.range(self.text.size()).all(x, x >= 0)',
    ])
      await t.dryRun(t.definition(withRules(t, rule)), accepted);
    // A listed difference: up to 1.32 the refusal of a backquote has other words.
    for (const rule of ['has(self.`text`) && self.?`text`.hasValue()', 'self.`no-such` == 1'])
      t.observe(rule, (await t.quiet.dryRun(t.definition(withRules(t, rule)))).status);
  },
  async 'functions at the ends of their ranges'(t) {
    const rules = [
      "'abc'.indexOf('', self.text.size()) == 3",
      "'abc'.lastIndexOf('', self.text.size()) == 3",
      "'abc'.indexOf('', -self.text.size()) < 0",
      "timestamp('2020-01-01T00:00:00Z').getHours(self.text) == 2",
    ];
    await t.define(withRules(t, ...rules));
    await tryEach(t, { text: '+01:60' }, { text: '+02:00' });
  },
  async 'a range of less than nothing'(t) {
    const rule = 'lists.range(-1).size() == 0';
    if ((await t.dryRun(t.definition(withRules(t, rule)), accepted)).status !== 201) return;
    await t.define(withRules(t, rule));
    await tryEach(t, {});
  },
  async 'the cost of names, affixes and patterns'(t) {
    const { array, object, rules, string } = t.schema;
    const many = (rule) => object({ list: array(string(rules(rule)), { maxItems: 1000 }) });
    await t.dryRun(t.definition(many("matches(self, '^[a-z]+$')")), accepted);
    const pairs = rules('self.metadata.name.contains(self.metadata.generateName)');
    const embedded = { ...t.schema.anything(), 'x-kubernetes-embedded-resource': true, ...pairs };
    await t.dryRun(t.definition(object({ embedded })), accepted);
    await t.dryRun(t.definition(object({ list: array(embedded, { maxItems: 2000 }) })), accepted);
    const named = (name) => ({ metadata: object({ name }) });
    const whole = { ...named(string()), kind: string(), apiVersion: string() };
    whole.metadata.properties.generateName = string();
    for (const properties of [{}, named(string({ maxLength: 10 })), whole])
      await t.dryRun(
        t.definition(undefined, { versions: [{ schema: { openAPIV3Schema: { properties, ...pairs } } }] }),
        accepted,
      );

    const rule = "self.list.all(x, self.text.startsWith('a'))";
    await t.define(object({ text: string(), list: array(t.schema.integer(), { maxItems: 500 }) }, rules(rule)));
    await t.post(t.widget('w', { text: 'a'.repeat(50_000), list: Array(500).fill(0) }), accepted);
  },
  async 'sets that are compared with lists'(t) {
    const { array, integer, object, rules } = t.schema;
    const list = (rest) => array(integer(), { maxItems: 9, ...rest });
    await t.define(
      object({ set: list({ 'x-kubernetes-list-type': 'set' }), list: list() }, rules('self.set == self.list')),
    );
    await tryEach(t, { set: [1, 2], list: [2, 1] }, { set: [1, 2], list: [1, 1] });
  },
  async 'the table of definitions'(t) {
    const versions = [{ name: 'v2' }, { name: 'v1' }, { name: 'v3', served: false }];
    const crd = await t.define(undefined, { versions, names: { shortNames: ['wa', 'wb'] } });
    await t.get(crd, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1', at: '?includeObject=None' });
  },
  async "a definition's status and preconditions"(t) {
    const crd = await t.define();
    const isClient = ({ manager }) => !manager.endsWith('apiserver');
    const owners = {
      pick: ({ metadata, status }) => ({
        managedFields: metadata.managedFields.filter(isClient),
        generation: status.observedGeneration,
      }),
    };
    const change = { metadata: { labels: { a: 'b' } }, status: { observedGeneration: 5 } };
    await t.patch(crd, 'merge', change, { at: '/status?fieldManager=alice', ...owners });
    await t.patch(crd, 'merge', { status: { observedGeneration: 6 } }, { at: '?fieldManager=bob', ...owners });
    await t.delete(crd, { body: { preconditions: { uid: '00000000-0000-0000-0000-000000000000' } } });
  },
};
