import { test } from 'vitest';
import { RELEASES } from '../../src/releases/catalog.ts';
import { cluster, job, workload } from '../support/cluster.ts';

// Each release has other fields in a status, and refuses other ones.
test.each(RELEASES)('in %s every kind of workload starts and rolls', async (release) => {
  const c = await cluster({ release });
  c.server.podScripts.add({ name: 'failing-*', exitCode: 1 });
  await c.create('jobs', job('failing', { backoffLimit: 0 }));
  await c.create('jobs', job('work'));
  for (const [resource, rolled] of [
    ['deployments', { updatedReplicas: 1, availableReplicas: 1, replicas: 1 }],
    ['statefulsets', { updatedReplicas: 1, availableReplicas: 1, currentReplicas: 1 }],
    ['daemonsets', { updatedNumberScheduled: 3, numberAvailable: 3 }],
  ]) {
    await c.create(resource, workload(resource));
    await c.status(`${resource}/${resource}`).toMatchObject(rolled);
    await c.setImage(`${resource}/${resource}`, 'app:2');
    await c.status(`${resource}/${resource}`).toMatchObject({ ...rolled, observedGeneration: 2 });
  }
  await c.condition('jobs/work', 'Complete').toMatchObject({ status: 'True' });
  await c.condition('jobs/failing', 'Failed').toMatchObject({ status: 'True' });
});
