// CEL: parsed, checked, priced, and run on an object with a schema and on one without.
import assert from 'node:assert/strict';
import { bindMacros, DYN, jsonValue, kubernetesEnvironments, schemaType } from '../../../src/cel/index.ts';
import { AUTHORIZER, authorizer, authorizerValue } from '../../../src/cel/library/authorizer.ts';
import { schemaOf } from '../../../src/crds/schema/from-declared.ts';
import { finish } from '../../../src/machinery/steps/steps.ts';
import { expressionsOf } from '../cel-expressions.ts';
import { checkReason } from '../faults.ts';
import { mutateText, words } from '../mutate.ts';

/** A little more than an expression may have. */
const MOST = 110_000;
const TOKENS = [
  ...words("( ) [ ] { } , . .? ? : ! - + && || == < in ' \" ''' \\ \\u \\U \\x r b 0x 1e u // ` x self null as"),
  ...words('.all( .map(x, has( dyn( google.protobuf.Int64Value{ value: .a [0] [? 99999999999999999999'),
];

const string = (more?) => ({ type: 'string', ...more });
const list = (items, more?) => ({ type: 'array', items, ...more });
const SCHEMA = schemaOf({
  type: 'object',
  properties: {
    flag: { type: 'boolean' },
    count: { type: 'integer' },
    ratio: { type: 'number' },
    name: string({ maxLength: 10, enum: ['a', 'bé'] }),
    long: string(),
    'x-y': string({ nullable: true }),
    data: string({ format: 'byte' }),
    wait: string({ format: 'duration' }),
    since: string({ format: 'date-time' }),
    day: string({ format: 'date' }),
    port: { 'x-kubernetes-int-or-string': true },
    counts: list({ type: 'integer' }, { maxItems: 5000 }),
    tags: list(string(), { 'x-kubernetes-list-type': 'set' }),
    labels: { type: 'object', additionalProperties: string(), maxProperties: 10 },
    items: list(
      { type: 'object', properties: { name: string(), a: { type: 'integer' } }, required: ['name'] },
      { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] },
    ),
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, 'x-kubernetes-embedded-resource': true },
  },
});
const USUAL = {
  ...{
    flag: true,
    count: 2n ** 60n,
    ratio: 2,
    name: 'a',
    long: 'a😀 b',
    'x-y': null,
    data: '/w==',
    wait: '1h',
    port: '5%',
  },
  ...{
    since: '2020-01-01T00:00:00.5+01:00',
    day: '2020-02-29',
    counts: [3, 1, 2],
    tags: ['a', 'b'],
    labels: { a: 'b' },
  },
  ...{ items: [{ name: 'a', a: 1 }, { name: 'b' }], free: { kind: 'A', a: [1.5, null] }, a: { a: 1 }, deep: [[1]] },
};
const numbers = (length) => Array.from({ length }, (_, index) => index);
const OBJECTS = {
  usual: USUAL,
  large: {
    ...USUAL,
    long: 'a😀 b'.repeat(100_000),
    counts: numbers(5000),
    tags: numbers(5000).map(String),
    items: numbers(5000).map((a) => ({ name: String(a), a })),
    deep: numbers(990).reduce((inner) => [inner], 0),
  },
  // A stored object need not fit a schema that has changed since.
  unfitting: Object.fromEntries(Object.keys(USUAL).map((key, at, keys) => [key, USUAL[keys.at(at - 1)]])),
  malformed: {
    ...USUAL,
    data: '!',
    wait: 'a',
    since: 'a',
    day: '2021-02-29',
    tags: [1, null],
    items: [1, { name: {} }],
  },
};

/** `#` stands for what is within. */
const NESTINGS = [
  ...words(
    '(#) [#] {1:#} -# !# #+1 1+# #||true #.a #.?a #[0] dyn(#) type(#) optional.of(#) #.size() true?1:# #?1:1 [#][0]',
  ),
  ...words(
    '[1,2].map(x,#) [1,2].all(x,#) #.map(x,[x,x]) #.map(x,{x:x}) #.map(x,x+x) #.map(x,[[[[[[[[x]]]]]]]]) #.optMap(x,[x])',
  ),
  ...words(
    "cel.bind(x,#,x+x) cel.bind(x,#,[x,x]) cel.bind(x,#,{'a':x,'b':x}) cel.bind(x,dyn(#),[x,x]) #.replace('','aa')",
  ),
  ...words(
    "'%s%s'.format([#,1]) strings.quote(#) #.split('').join('aa') #.add(quantity('9Ei')) [#].flatten(9) #.sortBy(x,x)",
  ),
];
const USES = words(
  "# # #==# string(#) '%s'.format([#]) #.flatten(999) [#,#].distinct() sets.contains([#],[#]) {#:1} #.matches(#) 'a'.find(#)",
);

function repetitive(random, inner) {
  const forms = [random.pick(NESTINGS), ...random.some(1, () => random.pick(NESTINGS))].map((form) => form.split('#'));
  let text = inner;
  for (let left = random.size(random.pick([40, 300, 20_000])); left > 0 && text.length < MOST; left--) {
    const [before, after] = forms[left % forms.length];
    text = before + text + after;
  }
  return `cel.bind(y, ${text}, ${random.pick(USES).replaceAll('#', 'y')})`;
}

function sourceOf(random, expression) {
  const starts = words("1 'a' [1] ['a'] [[1]] [] {} self.counts self.long object.deep optional.of(1) quantity('1')");
  if (random.oneIn(40)) return repetitive(random, random.oneIn(4) ? expression(random) : random.pick(starts));
  if (random.oneIn(400)) return `[${Array(random.size(10_000)).fill(expression(random)).join().slice(0, MOST)}]`;
  return random.oneIn(4) ? mutateText(random, expression(random), TOKENS, MOST) : expression(random);
}

export function start() {
  const environment = kubernetesEnvironments().forStored.extend(authorizer(), { overloads: [], macros: bindMacros() });
  const expression = expressionsOf(environment);
  const self = schemaType(SCHEMA);
  const variables = { self, oldSelf: self, object: DYN, authorizer: AUTHORIZER };
  const bindingsOf = (object) => ({
    self: jsonValue(object, SCHEMA),
    oldSelf: jsonValue(USUAL, SCHEMA),
    object: jsonValue(object),
    authorizer: authorizerValue(() => ({ allowed: true, reason: '' }), { name: 'a', groups: [] }, {}),
  });

  return {
    draw: (random) => ({
      source: sourceOf(random, expression),
      object: random.oneIn(10) ? random.pick(Object.keys(OBJECTS)) : 'usual',
      inSteps: random.oneIn(4),
    }),
    run({ source, object, inSteps }) {
      const program = environment.compile(source, variables);
      if (!program.ok) {
        assert.ok(program.error);
        checkReason(program.error);
        return false;
      }
      assert.ok(program.estimatedCost >= 0);
      const outcome = program.run(bindingsOf(OBJECTS[object]));
      assert.ok(outcome.cost >= 0);
      if (outcome.ok) assert.notEqual(outcome.value, undefined);
      else checkReason(outcome.error);
      if (!inSteps || outcome.overLimit) return true;
      const { ok, error } = finish(
        program.runInSteps(bindingsOf(OBJECTS[object]), undefined, Math.max(outcome.cost, 10)),
      );
      assert.deepEqual([ok, error], [outcome.ok, outcome.error]);
      return true;
    },
  };
}
