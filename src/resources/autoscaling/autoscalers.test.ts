import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const [V1, V2] = ['v1', 'v2'].map(
  (version) => `/apis/autoscaling/${version}/namespaces/default/horizontalpodautoscalers`,
);
const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const autoscaler = (name, spec = {}) => ({ metadata: { name }, spec: { scaleTargetRef, maxReplicas: 3, ...spec } });
const cpu = (target) => ({ type: 'Resource', resource: { name: 'cpu', target } });

test.each([
  [{ minReplicas: 4 }, ['greater than or equal to `minReplicas`']],
  [{ minReplicas: 0 }, ['greater than or equal to 1', 'scaling to zero']],
  [{ scaleTargetRef: { kind: 'Deployment', name: 'web' } }, ['apiVersion must specify API group']],
  [{ metrics: [{ type: 'Pods' }] }, ['pods: Required value']],
  [{ metrics: [cpu({ type: 'Utilization' })] }, ['must set either a target raw value']],
  [
    { metrics: [cpu({ type: 'Value', averageValue: '0', averageUtilization: 1 })] },
    ['must be positive', 'may not set both'],
  ],
  [{ behavior: { scaleUp: { policies: [] } } }, ['must specify at least one Policy']],
  [{ behavior: { scaleDown: { stabilizationWindowSeconds: 3601 } } }, ['less than or equal to 3600']],
])('refuses %j', async (spec, causes) => {
  expect((await api.post(V2, autoscaler('a', spec))).causes).toEqual(
    causes.map((cause) => expect.stringContaining(cause)),
  );
});

test('what v1 creates has a CPU metric in v2', async () => {
  await api.must.post(V1, autoscaler('old'));
  expect((await api.get(`${V2}/old`)).body.spec.metrics).toEqual([
    cpu({ type: 'Utilization', averageUtilization: 80 }),
  ]);
});

test('a write through v1 loses nothing that only v2 has', async () => {
  const metric = { name: 'queue', selector: { matchLabels: { Name: 'A' } } };
  const metrics = [
    { type: 'External', external: { metric, target: { type: 'Value', value: '5' } } },
    { type: 'Pods', pods: { metric, target: { type: 'AverageValue', averageValue: '1k' } } },
    cpu({ type: 'Utilization', averageUtilization: 50 }),
  ];
  await api.must.post(V2, autoscaler('rich', { metrics, behavior: { scaleUp: { selectPolicy: 'Min' } } }));
  const before = (
    await api.patch(`${V2}/rich/status`, { status: { conditions: [{ type: 'AbleToScale', status: 'True' }] } })
  ).body;

  const shown = (await api.get(`${V1}/rich`)).body;
  expect(shown.spec.targetCPUUtilizationPercentage).toBe(50);
  await api.must.put(`${V1}/rich`, { ...shown, spec: { ...shown.spec, maxReplicas: 9 } });

  const after = (await api.get(`${V2}/rich`)).body;
  expect([after.spec, after.status]).toEqual([{ ...before.spec, maxReplicas: 9 }, before.status]);
  expect(after.metadata.annotations).toBeUndefined();
});
