// Any input gives a value or the parser's own error, and what is printed parses back.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kubernetesEnvironments } from '../../src/cel/index.ts';
import { list, parseFlags } from '../../src/config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../src/config/flags/server-flags.ts';
import { decodeProtobuf } from '../../src/machinery/codec/decode-protobuf.ts';
import { openEnvelope } from '../../src/machinery/codec/envelope.ts';
import { StartError } from '../../src/machinery/errors/start-error.ts';
import { StatusError } from '../../src/machinery/errors/status-error.ts';
import { DecodeError, ExactParser } from '../../src/machinery/json/exact-parser.ts';
import { parseJson } from '../../src/machinery/json/parse.ts';
import { stringify } from '../../src/machinery/json/stringify.ts';
import { compileJsonPath } from '../../src/machinery/json-path.ts';
import { parseFieldSelector } from '../../src/machinery/selectors/fields.ts';
import { parseLabelSelector } from '../../src/machinery/selectors/parse-labels.ts';
import { formatDuration, parseDuration, TimeError } from '../../src/machinery/time.ts';
import { decodeYaml } from '../../src/machinery/yaml/decode.ts';
import { encodeYaml } from '../../src/machinery/yaml/encode.ts';
import { decodeContinue, encodeContinue } from '../../src/registry/continue-token.ts';
import { Catalog } from '../../src/releases/catalog.ts';
import { applyJsonPatch, applyMergePatch, applyStrategicMerge } from '../support/in-one-piece.ts';
import { seeded } from '../support/property.ts';

const pod = new Catalog().kind('v1', 'Pod');
const POD = { metadata: { finalizers: ['a'], labels: { a: 'b' } }, spec: { containers: [{ name: 'a', args: ['a'] }] } };

const words = (text) => text.split(' ');
const anyText = fc.string({ unit: 'binary', maxLength: 4 });
/** Mostly a language's own tokens, since random text seldom gets past the first character. */
const soup = (tokens) =>
  fc
    .array(fc.oneof({ weight: 15, arbitrary: fc.constantFrom(...tokens, ' ', '__proto__', 'constructor') }, anyText))
    .map((parts) => parts.join(''));
const keys = fc.constantFrom(
  ...words('a name metadata labels finalizers spec containers args __proto__ constructor $patch $retainKeys'),
  ...words('$setElementOrder/containers $setElementOrder/finalizers $deleteFromPrimitiveList/finalizers'),
);
const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, 1, 1.5, 2n ** 60n, ...words('a delete replace merge')),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(keys, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));
const operation = fc.record(
  {
    op: fc.constantFrom(...words('add remove replace move copy test other')),
    path: soup(words('/ /spec /containers /metadata /0 /- /-1 /a ~ ~0 ~1')),
    from: fc.constantFrom('', '/spec', '/spec/containers/0', '/__proto__', 1),
    value: json,
  },
  { requiredKeys: ['op', 'path'] },
);
const bytes = fc
  .array(fc.oneof(fc.constantFrom(0, 1, 2, 4, 0x0a, 0x12, 0x1a, 0x5a, 0xff), fc.nat(255)), { size: 'medium' })
  .map((each) => Buffer.from(each));
const token = fc
  .record({ v: fc.oneof(fc.constant('meta.k8s.io/v1'), json), rv: json, start: soup(words('/ .. a \0')) })
  .map((fields) => Buffer.from(stringify(fields)).toString('base64url'));
const flag = fc
  .tuple(fc.constantFrom(...Object.keys(SERVER_FLAGS)), soup(words('= , " - 1 s true a ::1 /8')))
  .map(([name, rest]) => `--${name}=${rest}`);
const place = fc.constantFrom(
  (patch) => ({ spec: patch }),
  (patch) => ({ metadata: { finalizers: patch } }),
  (patch) => ({ spec: { containers: [patch] } }),
  (patch) => ({ spec: { containers: [{ name: 'a' }], '$setElementOrder/containers': patch } }),
);
const strategic = fc.tuple(place, json).map(([put, patch]) => put(patch));
const onPod = (apply) => (patch) => stringify(apply(structuredClone(POD), patch));

test.each([
  ['JSON', DecodeError, soup(words('{ } [ ] : , " "a" \\ \\u d800 1 - . e 1e999 null')), parseJson],
  [
    'YAML',
    DecodeError,
    soup([...words('{ } [ ] , " \' &a *a << !!binary !!int | ? 0x1 .inf ---'), ': ', '- ', '\n']),
    (text) => decodeYaml(Buffer.from(text)),
  ],
  ['protobuf', DecodeError, bytes, (each) => decodeProtobuf(pod, each)],
  ['an envelope', DecodeError, bytes, (each) => openEnvelope(Buffer.concat([Buffer.from('k8s\0'), each]))],
  ['a label selector', StatusError, soup(words('a b/c = == != ! ( ) , < > 1 in notin')), parseLabelSelector],
  ['a field selector', StatusError, soup(words('a . = == != ! , \\')), parseFieldSelector],
  ['a continue token', StatusError, fc.oneof(token, anyText, fc.base64String()), decodeContinue],
  ['a duration', TimeError, soup(words('1 0 . - + h m s ms µs 9999999999')), parseDuration],
  [
    'flags',
    StartError,
    fc.array(fc.oneof(flag, soup(words('- -- v ='))), { maxLength: 2 }),
    (args) => parseFlags(SERVER_FLAGS, args),
  ],
  ['a JSON patch', StatusError, fc.oneof(fc.array(operation, { maxLength: 2 }), json), onPod(applyJsonPatch)],
  ['a merge patch', StatusError, json, onPod(applyMergePatch)],
  ['a strategic patch', StatusError, strategic, onPod((target, patch) => applyStrategicMerge(pod, target, patch))],
])('%s is read or refused', (_, Refusal, input, parse) => {
  const property = fc.property(input, (each) => {
    try {
      parse(each);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  });
  fc.assert(property, seeded(500));
});

const escaped = (value) => value.replace(/[\\,=]/g, '\\$&');
const quoted = (item) => `"${item.replaceAll('"', '""')}"`;
const awkward = soup(words('\\ , = ! " a'));

test.each([
  ['JSON', json, stringify, (text) => parseJson(text).value],
  [
    'YAML',
    fc.record({ a: json, b: soup(words('yes ~ 1 0o7 : # - \n e .')) }),
    encodeYaml,
    (text) => decodeYaml(Buffer.from(text)).value,
  ],
  ['a field selector', awkward, (value) => `a!=${escaped(value)}`, (text) => parseFieldSelector(text)[0].value],
  [
    'a continue token',
    fc.record({ revision: fc.integer({ min: 1 }), start: fc.stringMatching(/^[a-z]+\/[a-z:é]+$/) }),
    encodeContinue,
    decodeContinue,
  ],
  ['a duration', fc.bigInt(-(2n ** 63n) + 1n, 2n ** 63n - 1n), formatDuration, parseDuration],
  [
    'a list flag',
    fc.array(awkward),
    (items) => [`--a=${items.map(quoted)}`],
    (args) => parseFlags({ a: list('') }, args).a,
  ],
])('%s is read back as it was written', (_, values, print, parse) => {
  const property = fc.property(values, (value) => void expect(stringify(parse(print(value)))).toBe(stringify(value)));
  fc.assert(property, seeded(300));
});

test('the JSON scan sends to the exact parser all that the quick one would read otherwise', () => {
  const leaf = fc.constantFrom(...words('1 -0 80.0 1e2 9007199254740993 "\\"" "\\\\" "a:{" "\\ud800" null'));
  const { text } = fc.letrec((tie) => ({
    text: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('text'), { maxLength: 3 }).map((items) => `[${items}]`),
      fc
        .array(fc.tuple(fc.constantFrom('a', '\\u0061', ':', '__proto__'), tie('text')), { maxLength: 3 })
        .map((pairs) => `{${pairs.map(([key, value]) => `"${key}" : ${value}`)}}`),
    ),
  }));
  const property = fc.property(text, (each) => {
    const exact = new ExactParser(each, {});
    expect(stringify(parseJson(each).value)).toBe(stringify(exact.parse()));
    expect(parseJson(each).duplicates).toEqual(exact.duplicates);
  });
  fc.assert(property, seeded(500));
});

test('a JSONPath is refused, or finds only what the object holds', () => {
  const within = (value) => [value, ...(typeof value === 'object' ? Object.values(value).flatMap(within) : [])];
  const held = new Set(within(POD));
  const paths = soup(words(". .. .spec .containers .length [ ] [*] [0] [-1:] [::0] [?( )] @ .name == < 'a' \\ ,"));
  const property = fc.property(paths, (path) => (compileJsonPath(path)?.(POD) ?? []).every((found) => held.has(found)));
  fc.assert(property, seeded(1000));
});

test('CEL that compiles gives a value or an error of its own', () => {
  const environment = kubernetesEnvironments().forStored;
  const leaf = fc
    .constantFrom(
      ...words(
        "0 -1 2u 1.5 1e308 9223372036854775807 '' 'a' '%s' '1Gi' '(' '__proto__' b'\\xff' true null [] {} [1,'a'] duration('1h') timestamp(0)",
      ),
    )
    .map((text) => `dyn(${text})`);
  const calls = words(
    'size int uint double string bytes timestamp duration type quantity url ip cidr semver optional.of',
  );
  const methods = words('charAt indexOf substring split join format matches find contains getHours slice flatten');
  const { text } = fc.letrec((tie) => {
    const pair = (names, write) =>
      fc.tuple(fc.constantFrom(...names), tie('text'), tie('text')).map((parts) => `dyn(${write(...parts)})`);
    return {
      text: fc.oneof(
        { maxDepth: 2 },
        leaf,
        pair(words('+ - * / % < == in &&'), (operator, a, b) => `${a} ${operator} ${b}`),
        pair(calls, (name, a) => `${name}(${a})`),
        pair(methods, (name, a, b) => `${a}.${name}(${b})`),
        pair(words('sum min isSorted sort distinct reverse lowerAscii'), (name, a, b) => `[${a}, ${b}].${name}()`),
        pair([''], (_, a, b) => `{${a}: ${b}}[${b}]`),
        pair([''], (_, a, b) => `${a}[${b}]`),
      ),
    };
  });
  const property = fc.property(text, (source) => {
    const program = environment.compile(source);
    const outcome = program.ok ? program.run() : program;
    return outcome.ok ? outcome.value !== undefined : outcome.error !== '';
  });
  fc.assert(property, seeded(1000));
});
