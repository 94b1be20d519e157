// Label and field selectors: read, matched, shown to authorizers, and used by a list.
import assert from 'node:assert/strict';
import { fieldRequirements, labelRequirements } from '../../../src/authz/requirements.ts';
import { StatusError } from '../../../src/machinery/errors/status-error.ts';
import { selectorProblem, showSelector } from '../../../src/machinery/selectors/convert.ts';
import { exactName, parseFieldSelector } from '../../../src/machinery/selectors/fields.ts';
import { formatSelector, satisfiesAll, selects } from '../../../src/machinery/selectors/labels.ts';
import { parseLabelSelector } from '../../../src/machinery/selectors/parse-labels.ts';
import { refused } from '../faults.ts';
import { mutateText, ODD_TEXTS, words } from '../mutate.ts';
import { startFuzzedServer } from '../server.ts';

const MOST = 160 << 10;
const TOKENS = [...words('= == != ! ( ) , ,, < > in notin / . - \\ \\, \\= a 1'), ' ', ' in ('];
const KEYS = ['a', 'b', 'tier', 'a.test/b', 'constructor', 'in', 'notin', 'k'.repeat(63)];
const VALUES = ['', ...words('a 1 2 007 in constructor 9223372036854775807 9223372036854775808'), 'v'.repeat(63)];
const FIELDS = words('metadata.name metadata.namespace spec.nodeName spec.hostNetwork status.phase status.podIP');
const LABELS = [{}, { a: '1', b: 'a' }, { constructor: 'in', tier: '' }, { 'a.test/b': '9223372036854775807', a: 'a' }];
const PODS = '/api/v1/namespaces/default/pods';

function labelSelector(random) {
  const pick = (usual) => random.pick(random.oneIn(40) ? ODD_TEXTS : usual);
  const expression = () => {
    const operator = pick(words('In NotIn Exists DoesNotExist'));
    const hasValues = operator.endsWith('In') !== random.oneIn(40);
    const values = hasValues ? [pick(VALUES), ...random.some(3, () => pick(VALUES))] : undefined;
    return { key: pick(KEYS), operator, values };
  };
  const matchLabels = Object.fromEntries(random.some(2, () => [pick(KEYS), pick(VALUES)]));
  return { matchLabels, matchExpressions: random.some(3, expression) };
}

const many = (random, make) => Array.from({ length: random.rarelyLarge(30_000, 10) }, (_, index) => make(index)).join();

function labelText(random, selector) {
  const term = () => random.pick(KEYS) + random.pick(words('< > != == =')) + random.pick(VALUES);
  if (!random.oneIn(20)) return [formatSelector(selector), ...random.some(1, term)].filter(Boolean).join();
  return random.either(
    () => many(random, (index) => `k${index}`),
    () => `a in (${many(random, (index) => index)})`,
    () => `${'k.'.repeat(random.rarelyLarge(MOST / 4, 5))}k/a notin (${many(random, (index) => `-${index}`)})`,
  );
}

function fieldText(random) {
  const value = () => random.pick([...words('p0 default Pending true a\\,b \\= \\\\'), '']);
  const term = () => random.pick(FIELDS) + random.pick(words('= == !=')) + value();
  return random.oneIn(20) ? many(random, term) : random.some(4, term).join();
}

/** What is written of a valid selector selects the same. */
function checkWritten(selector) {
  showSelector(selector);
  if (selectorProblem(selector) !== undefined) return;
  // As in Go, a list of values cannot end with two commas.
  if (selector.matchExpressions.some(({ values }) => values?.filter((value) => value === '').length > 1)) return;
  const requirements = parseLabelSelector(formatSelector(selector));
  for (const labels of LABELS) assert.equal(satisfiesAll(requirements, labels), selects(selector, labels));
}

function isRead(isOfLabels, text) {
  (isOfLabels ? labelRequirements : fieldRequirements)(text);
  try {
    if (!isOfLabels) exactName(parseFieldSelector(text));
    else LABELS.filter(satisfiesAll.bind(null, parseLabelSelector(text)));
    return true;
  } catch (error) {
    if (error.code !== 400) throw error;
    return refused(error, StatusError);
  }
}

export async function start() {
  const server = await startFuzzedServer();
  await server.create('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const spec = { containers: [{ name: 'a', image: 'i' }] };
  for (const [index, labels] of LABELS.entries())
    await server.create(PODS, { metadata: { name: `p${index}`, labels }, spec });

  return {
    stop: server.stop,
    draw(random) {
      const [selector, isOfLabels] = [labelSelector(random), !random.oneIn(3)];
      const valid = isOfLabels ? labelText(random, selector) : fieldText(random);
      const text = random.oneIn(4) ? valid : mutateText(random, valid, TOKENS, MOST);
      const list =
        random.oneIn(8) && `${random.pick([PODS, '/api/v1/pods', '/api/v1/nodes'])}?limit=${random.below(3)}`;
      return { selector, isOfLabels, text, list };
    },
    async run({ selector, isOfLabels, text, list }) {
      checkWritten(selector);
      const isAccepted = isRead(isOfLabels, text);
      if (!list || text.length > 100_000) return isAccepted;
      const query = new URLSearchParams({ [isOfLabels ? 'labelSelector' : 'fieldSelector']: text });
      const { status } = await server.request('GET', `${list}&${query}`);
      // A field that is well formed may be one that the kind lacks.
      const expected = !isAccepted ? [400] : isOfLabels ? [200] : [200, 400];
      assert.ok(expected.includes(status), `a list got ${status}`);
      return isAccepted;
    },
  };
}
