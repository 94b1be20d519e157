import { expect, test } from 'vitest';
import { compareQuantities, podTotals } from './pod-resources.ts';

const asking = (cpu, more = {}) => ({ name: 'app', resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => asking(cpu, { name: 'sidecar', restartPolicy: 'Always' });
const holding = { containerStatuses: [{ name: 'app', resources: { requests: { cpu: '3' } } }] };
const infeasible = { ...holding, conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }] };

test.each([
  ['containers add up', { containers: [asking('1'), asking('500m')] }, {}, '1500m'],
  [
    'an init container runs beside earlier sidecars',
    { initContainers: [sidecar('1'), asking('4'), sidecar('2')] },
    {},
    '5',
  ],
  ['sidecars stay', { initContainers: [sidecar('1')], containers: [asking('1')] }, {}, '2'],
  [
    "the pod's own request and its overhead",
    { containers: [asking('1')], resources: { requests: { cpu: '2' } }, overhead: { cpu: '1' } },
    {},
    '3',
  ],
  ['what a shrinking container still holds', { containers: [asking('1')] }, holding, '3'],
  ['a resize that cannot be done', { containers: [asking('9')] }, infeasible, '3'],
])('%s', (_, spec, status, cpu) => {
  expect(String(podTotals({ spec, status }, 'requests').get('cpu'))).toBe(cpu);
});

test.each([
  ['128Mi', '1000Mi', -1],
  ['2Gi', '1000Mi', 1],
  ['010m', '10m', 0],
  ['1', '900m', 1],
  ['1.5', '2', -1],
])('%s compares to %s as %i', (left, right, order) => expect(compareQuantities(left, right)).toBe(order));
