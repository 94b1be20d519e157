import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { finish, oneStep } from '../../machinery/steps/steps.ts';
import { bindMacros, DYN, jsonValue, kubernetesEnvironments, MapValue, Stop } from '../index.ts';

const environment = kubernetesEnvironments().forStored.extend({ overloads: [], macros: bindMacros() });

const forms = (...templates: [string, ...fc.Arbitrary<string>[]][]) =>
  templates.map(([text, ...parts]) =>
    fc.tuple(...parts).map((texts) => `(${text.replace(/#(\d)/g, (_, index) => texts[index])})`),
  );

/** Every loop calls its variable `x`, so each hides that of the one around it. Division by `x` can fail. */
const { bool } = fc.letrec((tie) => {
  const [int, bool, list] = [tie('int'), tie('bool'), tie('list')] as fc.Arbitrary<string>[];
  const choose = (simple, ...others) => fc.oneof({ maxDepth: 5, depthIdentifier: 'cel' }, simple, ...forms(...others));
  return {
    int: choose(
      fc.constantFrom('x', '1', '2', 'int(late.a)', 'int(late.b)'),
      ['#0 + #1', int, int],
      ['#0 / #1', int, int],
      ['#0.size()', list],
      ['#0[?#1].orValue(#2)', list, int, int],
      ['#0 ? #1 : #2', bool, int, int],
      ['cel.bind(x, #0, #1)', int, int],
      ['#0.transformMap(i, x, #1).size()', list, int],
    ),
    list: choose(
      fc.constantFrom('[0, 1, 2]', '[x, 3]', 'self.map(x, int(x))'),
      ['#0.map(x, #1)', list, int],
      ['#0.filter(x, #1)', list, bool],
      ['#0 + #1', list, list],
      ['[#0, #1]', int, int],
      ['#0.sortBy(x, #1)', list, int],
    ),
    bool: choose(
      fc.constantFrom('x < 2', 'true'),
      ['#0.all(x, #1)', list, bool],
      ['#0.exists(x, #1)', list, bool],
      ['#0.exists_one(x, #1)', list, bool],
      ['#0 && #1', bool, bool],
      ['#0 || #1', bool, bool],
      ['#0 == #1', list, list],
      ['#0 in #1', int, list],
    ),
  };
});

/** With `stops`, each field stops the run when it is first read, as a policy's slow variable does. */
class Late extends MapValue {
  private readonly known = new Set();
  constructor(private readonly stops: boolean) {
    super();
  }
  keys = () => ['a', 'b'];
  get(name) {
    if (this.stops && !this.known.has(name)) throw new Stop(oneStep(() => void this.known.add(name)));
    return name === 'a' ? 1n : 2n;
  }
}

test('a run that stops has the same value, error and cost as one that does not', () => {
  let stops = 0;
  const limits = fc.oneof(fc.constant(5000), fc.nat(300));
  fc.assert(
    fc.property(bool, limits, fc.integer({ min: 1, max: 200 }), fc.boolean(), (source, limit, stepWork, isComputed) => {
      const program = environment.compile(`[1, 2].map(x, ${source}) == [true, true]`, {
        self: DYN,
        late: { ...DYN, isComputed },
      });
      if (!program.ok) throw new Error(program.error);
      const self = jsonValue([2, 0, 1]);
      const steps = program.runInSteps({ self, late: new Late(true) }, limit, stepWork);
      let next = steps.next();
      for (; !next.done; next = steps.next()) stops++;
      expect(next.value).toEqual(program.run({ self, late: new Late(false) }, limit));
    }),
    seeded(1000),
  );
  expect(stops).toBeGreaterThan(2000);
});

test('what was worked out before a stop is not worked out again', () => {
  let reads = 0;
  class Counted extends MapValue {
    keys = () => [];
    get = () => BigInt(++reads);
  }
  const program = environment.compile('m.a > 0 && self.all(a, m.b > 0 && self.all(b, m.c > 0))', { self: DYN, m: DYN });
  const bindings = { self: jsonValue(Array(30).fill(0)), m: new Counted() };
  expect(program.ok && finish(program.runInSteps(bindings, 1e6, 1))).toMatchObject({ value: true });
  expect(reads).toBe(1 + 30 + 30 * 30);
});
