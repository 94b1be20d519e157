// Prepares one server for a run and tidies it afterwards. Nothing here is scored.
import { setTimeout as sleep } from 'node:timers/promises';
import { mapParallel } from './parallel.ts';
import { fixtures } from './samples/fixtures.ts';

const PATIENCE_MS = 3000;

/** Repeats `ask` until its answer is `good` or patience runs out, and returns the last answer. */
async function poll(ask, good) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const answer = await ask();
    if (good(answer) || answer.status === 0 || Date.now() > deadline) return answer;
    await sleep(50);
  }
}

export async function createFixtures(server) {
  for (const [collection, object] of fixtures) {
    // 403 means that admission has not yet seen an earlier fixture.
    await poll(
      () => server.request(collection, 'POST', collection, object),
      ({ status }) => status !== 403,
    );
  }
}

/** Reads a stored sample, once the server's own controllers have finished with it. */
export function readSettled(server, resource, sample) {
  const hasCondition = ({ status, body }) => {
    const conditions = body?.status?.conditions;
    return (
      status !== 200 ||
      (Array.isArray(conditions) &&
        conditions.some((each) => each?.type === resource.awaitCondition && each.reason !== 'Installing'))
    );
  };
  return poll(
    () => server.request(resource.id, 'GET', sample.path),
    resource.awaitCondition ? hasCondition : () => true,
  );
}

/** No controller manager runs, so finalizers are cleared here. */
async function remove(server, resource, { path }) {
  const send = (...request) => server.request(resource.id, ...request);
  const deleteOnce = async () => {
    const deleted = await send('DELETE', `${path}?gracePeriodSeconds=0`);
    if (deleted.status !== 200 && deleted.status !== 202) return deleted;
    const left = await send('GET', path);
    if (left.status !== 200 || !left.body?.metadata) return left;
    if (resource.kind === 'Namespace')
      await send('PUT', `${path}/finalize`, { ...left.body, spec: { finalizers: [] } });
    else await send('PUT', path, { ...left.body, metadata: { ...left.body.metadata, finalizers: [] } });
    return left;
  };
  await poll(deleteOnce, ({ status }) => ![200, 409].includes(status));
}

export async function removeSamples(server, entries) {
  await mapParallel(entries, ({ resource, sample }) => remove(server, resource, sample));
}
