// Well-typed CEL, made from the functions that an environment declares. So a new function is fuzzed once it is there.
import { BOOL, DOUBLE, DYN, formatType, INT, listOf, mapOf, optionalOf, STRING } from '../../src/cel/index.ts';
import { ODD_TEXTS, words } from './mutate.ts';

const TEXTS = [
  ...words('a a,b A 1 1.5 -0 true NaN 1e400 0x1 1h -1.5ns 2562048h 2020-01-01T00:00:00Z 0000-01-01T00:00:00+23:59'),
  ...words(
    'UTC Europe/Paris +01:00 -99:99 1Gi 1e99999 0.1m 9Ei 1.2.3 v1.02 1.0.0-a.1+b 1.2.3.4 ::1 ::ffff:1.2.3.4 fe80::1%a',
  ),
  ...words(
    '10.0.0.0/8 ::/0 1.2.3.4/33 https://u:p@a.test:1/b%20?c=d&c#e /a http://[::1]:1 //% dns1123Label uuid byte date',
  ),
  ...words(
    '%s %d %.2f %e %x%X %b%o %.999999999f %.0e %% %z ( a* (a|b)+$ [[:alpha:]]{1000} (a{99}){99} \\pL (?i)ſ \\b a=b',
  ),
  ...ODD_TEXTS.filter((text) => text.isWellFormed()),
];
const LITERALS = {
  bool: words('true false self.flag'),
  int: words('0 1 2 3 -1 7 1000 100000 2147483648 0x7f 9223372036854775807 -9223372036854775808 self.count'),
  uint: words('0u 1u 0xFFu 18446744073709551615u'),
  double: words('0.0 -0.0 1.5 .5e1 1e308 5e-324 9223372036854775808.0 (1.0/0.0) (0.0/0.0) self.ratio'),
  bytes: words("b'' b'a' b'\\xff\\000' rb'\\' self.data"),
  string: words(
    "self.name self.long self.labels.a r'\\d' '''a'b''' '\\u00e9\\U0001F600\\x41\\101\\n' self.items[0].name",
  ),
  null: ['null'],
  duration: words("duration('1h') duration('-2562047h') self.wait"),
  timestamp: words(
    "timestamp(0) timestamp('9999-12-31T23:59:59.999999999Z') timestamp('0001-01-01T00:00:00Z') self.since self.day",
  ),
  type: words('int string list type(1u) null_type net.IP google.protobuf.Duration'),
  dyn: words(
    'self oldSelf self.items self.items[0] self.port self.free self.x__dash__y object object.a object.deep object.free',
  ),
  'list(int)': ['self.counts', 'lists.range(30)'],
  'list(string)': ['self.tags', 'oldSelf.tags'],
  'map(string, string)': ['self.labels'],
  'kubernetes.authorization.Authorizer': ['authorizer'],
  'kubernetes.authorization.ResourceCheck': ['authorizer.requestResource'],
};
/** Texts that a function of this name reads, since any other text would end the run there. */
const READ_BY = [
  [/^(?:is)?quantity$/i, /^[\d.]+(?:[GE]i|m|e\d+)?$/],
  [/^(?:is|contains)?ip$|^ip\./i, /^1\.2\.3\.4$|::\w/],
  [/cidr$/i, /\/\d+$/],
  [/url$/i, /^http|^\//],
  [/semver$/i, /^v?1\.\d+\./],
  [/^duration$/, /(?:h|ns)$/],
  [/^timestamp$/, /T00/],
  [/^get(?:Full|Mo|Da|Ho|Mi|Se)/, /UTC|Paris|^.\d\d:/],
  [/^format$/, /^%/],
];

const substituted = (type, bound) =>
  type.kind === 'parameter'
    ? bound(type.name)
    : { ...type, parameters: type.parameters.map((each) => substituted(each, bound)) };

/** Whether `declared` can be `wanted`. What its parameters must then be is added to `bound`. */
function fits(declared, wanted, bound) {
  if (declared.kind !== 'parameter')
    return (
      declared.name === wanted.name &&
      declared.parameters.every((each, at) => fits(each, wanted.parameters[at] ?? DYN, bound))
    );
  if (!bound.has(declared.name)) bound.set(declared.name, wanted);
  return formatType(bound.get(declared.name)) === formatType(wanted);
}

function written({ name, isMethod }, args) {
  if (name === '@in') return `(${args.join(' in ')})`;
  if (/^[!-]?_/.test(name)) return `(${name.replace(/_/g, () => ` ${args.shift()} `)})`;
  return isMethod ? `${args[0]}.${name}(${args.slice(1)})` : `${name}(${args})`;
}

export function expressionsOf(environment) {
  const overloads = [...environment.functions.values()]
    .flat()
    .filter(({ name }) => name === '@in' || !name.includes('@'));
  const scalars = overloads
    .map(({ result }) => result)
    .filter(({ kind, parameters }) => kind !== 'parameter' && parameters.length === 0);
  const givers = new Map();
  function giversOf(type) {
    const key = formatType(type);
    if (!givers.has(key))
      givers.set(
        key,
        overloads.filter(({ result }) => result.kind !== 'parameter' && fits(result, type, new Map())),
      );
    return givers.get(key);
  }
  const generic = overloads.filter(({ result }) => result.kind === 'parameter');

  function anyType(random) {
    if (!random.oneIn(4)) return random.pick(random.oneIn(2) ? [INT, STRING, DYN] : scalars);
    const inner = anyType(random);
    return random.pick([listOf(inner), listOf(inner), optionalOf(inner), mapOf(random.pick([STRING, INT]), inner)]);
  }

  function call(scope, overload, bound) {
    const { random } = scope;
    const choose = (name) => bound.get(name) ?? bound.set(name, anyType(random)).get(name);
    const pattern = READ_BY.find(([name]) => name.test(overload.name))?.[1];
    const argument = (type) =>
      type.kind === 'string' && pattern && !random.oneIn(4)
        ? JSON.stringify(random.pick(TEXTS.filter((text) => pattern.test(text))))
        : of({ ...scope, depth: scope.depth - 1 }, substituted(type, choose));
    return written(overload, overload.parameters.map(argument));
  }

  function simple(scope, type) {
    const { random, variables } = scope;
    const name = formatType(type);
    const named = [...variables].filter(([, each]) => formatType(each) === name);
    if (named.length > 0 && !random.oneIn(3)) return random.pick(named)[0];
    if (name === 'string' && !random.oneIn(3)) return JSON.stringify(random.pick(TEXTS));
    const [first, second] = type.parameters.map((each) => () => of({ ...scope, depth: scope.depth - 1 }, each));
    const literals = LITERALS[type.kind === 'type' ? 'type' : name];
    if (literals && (!/list|map|dyn/.test(type.kind) || random.oneIn(2))) return `(${random.pick(literals)})`;
    const maybe = (make) => (random.oneIn(10) ? `optional.of(${make()})` : undefined);
    const item = (key, make) => ((optional) => (optional ? `?${key}${optional}` : key + make()))(maybe(make));
    if (type.kind === 'list') return `[${random.some(3, () => item('', first))}]`;
    if (type.kind === 'map') return `{${random.some(2, () => item(`${first()}: `, second))}}`;
    if (type.name === 'optional_type') return random.oneIn(4) ? 'optional.none()' : `optional.of(${first()})`;
    if (type.kind === 'dyn') return `dyn(${of(scope, anyType(random))})`;
    if (scope.depth < -6 || giversOf(type).length === 0) return 'object.a';
    return call(scope, random.pick(giversOf(type)), new Map());
  }

  /** With as many arguments as clauses. */
  function formatted(scope) {
    const { random } = scope;
    const clauses = random.some(
      2,
      () => `%${random.pick(['', '', '.0', '.3', '.101', '.99999'])}${random.pick('ssdfexXbo')}`,
    );
    const argument = (clause) =>
      `dyn(${of(scope, /[fe]/.test(clause) && !random.oneIn(4) ? DOUBLE : anyType(random))})`;
    return `'${clauses}'.format([${clauses.map(argument)}])`;
  }

  function macro(scope, type) {
    const { random } = scope;
    const [item, [first, second]] = [anyType(random), type.parameters];
    const inner = { ...scope, depth: scope.depth - 1 };
    const within = (wanted, x = item, i?) =>
      of({ ...inner, variables: new Map([...scope.variables, ['x', x], ...(i ? [['i', i]] : [])]) }, wanted);
    const list = (of_ = item) => of(inner, listOf(of_));
    const map = () => of(inner, mapOf(first, item));
    const byKind = {
      bool: [
        () => `${list()}.${random.pick(words('all exists exists_one'))}(x, ${within(BOOL)})`,
        () => `${list()}.${random.pick(words('all exists existsOne'))}(i, x, ${within(BOOL, item, INT)})`,
        () => `${of(inner, mapOf(item, INT))}.all(x, ${within(BOOL)})`,
        () => `has(${of(inner, DYN)}.${random.pick(words('a name items'))})`,
      ],
      string: [() => formatted(inner), () => formatted(inner)],
      list: [
        () => `${list()}.map(x, ${random.oneIn(3) ? `${within(BOOL)}, ` : ''}${within(first)})`,
        () => `${list(first)}.filter(x, ${within(BOOL, first)})`,
        () => `${list(first)}.sortBy(x, ${within(random.pick([INT, STRING, DYN]), first)})`,
        () => `${list()}.transformList(i, x, ${within(first, item, INT)})`,
      ],
      map: [
        () => `${map()}.transformMap(i, x, ${within(second, item, first)})`,
        () => `${list()}.transformMapEntry(i, x, ${within(type, item, INT)})`,
      ],
      optional_type: [
        () => `${of(inner, optionalOf(item))}.optMap(x, ${within(first)})`,
        () => `${of(inner, optionalOf(item))}.optFlatMap(x, ${within(type)})`,
        () => `${list(first)}[?${of(inner, INT)}]`,
        () => `${of(inner, mapOf(STRING, first))}.?a`,
      ],
      dyn: [
        () => `${of(inner, DYN)}.${random.pick(words('a name items ?a ?name.a'))}`,
        () => `${of(inner, DYN)}[${of(inner, item)}]`,
      ],
    };
    return random.either(() => `cel.bind(x, ${of(inner, item)}, ${within(type)})`, ...(byKind[type.name] ?? []));
  }

  function of(scope, type) {
    const { random, depth } = scope;
    // The checker lets anything through as dyn, which leaves it to the run.
    if (random.oneIn(25)) return `dyn(${of({ ...scope, depth: depth - 1 }, random.oneIn(2) ? type : anyType(random))})`;
    if (depth <= 0 || random.oneIn(4)) return simple(scope, type);
    if (random.oneIn(4)) return macro(scope, type);
    const [overload, bound] = [
      random.pick(random.oneIn(8) || giversOf(type).length === 0 ? generic : giversOf(type)),
      new Map(),
    ];
    fits(overload.result, type, bound);
    return call(scope, overload, bound);
  }

  return (random) => {
    const scope = { random, depth: 1 + random.below(4), variables: new Map() };
    if (random.oneIn(30)) return formatted(scope);
    return random.oneIn(3) ? of(scope, anyType(random)) : call(scope, random.pick(overloads), new Map());
  };
}
