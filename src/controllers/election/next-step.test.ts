import { expect, test } from 'vitest';
import { microTime, nextStep } from './next-step.ts';

const NOW = Date.parse('2025-01-01T00:00:00Z');
const ago = (seconds) => (seconds === undefined ? undefined : microTime(NOW - seconds * 1000));
const strategy = 'OldestEmulationVersion';
const candidate = (name, version, renewed = 0, pinged = undefined, rest = {}) => ({
  metadata: { name },
  spec: {
    strategy,
    emulationVersion: version,
    binaryVersion: '1.34.0',
    renewTime: ago(renewed),
    pingTime: ago(pinged),
    ...rest,
  },
});
const heldBy = (holderIdentity, renewed = 0) => ({
  strategy,
  holderIdentity,
  renewTime: ago(renewed),
  leaseDurationSeconds: 15,
});
const [older, newer] = [candidate('older', '1.9.0'), candidate('newer', '1.10.0')];

test('the oldest version gets a Lease that is absent or has expired', () => {
  for (const lease of [undefined, heldBy('newer', 16)])
    expect(nextStep([newer, older], lease, NOW).spec).toEqual({ ...heldBy('older'), leaseDurationSeconds: 5 });
});

test('a holder is asked to yield to an older version, and is otherwise left alone', () => {
  expect(nextStep([newer, older], heldBy('newer'), NOW).spec).toEqual({ ...heldBy('newer'), preferredHolder: 'older' });
  expect(nextStep([newer, older], heldBy('older'), NOW)).toEqual({});
});

test('a quiet candidate is pinged, waited for, and then passed over', () => {
  const quiet = (pinged) => candidate('older', '1.9.0', 60, pinged);
  expect(nextStep([newer, quiet()], undefined, NOW)).toEqual({ ping: [quiet()] });
  expect(nextStep([newer, quiet(4)], undefined, NOW)).toEqual({});
  expect(nextStep([newer, quiet(6)], undefined, NOW).spec.holderIdentity).toBe('newer');
});

test('candidates are pinged before they lapse, and ignored after', () => {
  expect(nextStep([candidate('older', '1.9.0', 1000)], heldBy('older'), NOW).ping).toHaveLength(1);
  expect(nextStep([candidate('older', '1.9.0', 2000)], undefined, NOW)).toEqual({});
});

test('another strategy gets a Lease with no holder', () => {
  const other = candidate('other', '1.0.0', 0, undefined, { strategy: 'a.test/b' });
  const { spec } = nextStep([older, other], undefined, NOW);
  expect([spec.strategy, spec.holderIdentity]).toEqual(['a.test/b', undefined]);
});
