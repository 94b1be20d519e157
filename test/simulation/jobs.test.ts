import { expect, test } from 'vitest';
import { cluster, job, until } from '../support/cluster.ts';

const WORK = 'jobs/work';
const ends = (c, type) => c.condition(WORK, type);

test.each(['1.34', '1.28'])(
  'in %s a Job runs its completions, so many at a time, and lets its pods go',
  async (release) => {
    const c = await cluster({ release });
    const seen = await c.states('pods');
    await c.create('jobs', job('work', { completions: 5, parallelism: 2 }));
    await ends(c, 'Complete').toMatchObject({ status: 'True' });
    expect((await c.get(WORK)).status).toMatchObject({ succeeded: 5, ready: 0, completionTime: expect.any(String) });
    const states = await seen();
    expect(Math.max(...states.map((pods) => pods.filter(({ status }) => status.phase !== 'Succeeded').length))).toBe(2);
    expect(states.at(-1).map(({ metadata, status }) => [metadata.finalizers, status.phase])).toEqual(
      Array(5).fill([undefined, 'Succeeded']),
    );
    await c.patch(WORK, { spec: { ttlSecondsAfterFinished: 0 } });
    await until(async () => [await c.names('jobs'), await c.names('pods')]).toEqual([[], []]);
  },
);

test('it tries again after a failure, up to its limit', async () => {
  const c = await cluster();
  const script = c.server.podScripts.add({ name: 'work-*', exitCode: 1, times: 2 });
  await c.create('jobs', job('work'));
  await c.status(WORK).toMatchObject({ failed: 2, succeeded: 1 });
  expect(script.hits).toBe(2);

  c.server.podScripts.add({ exitCode: 1 });
  await c.create('jobs', job('never', { backoffLimit: 2 }));
  await c.create('jobs', job('again', { backoffLimit: 2 }, 'OnFailure'));
  for (const [name, failed] of [
    ['never', 3],
    ['again', 1],
  ]) {
    await c.condition(`jobs/${name}`, 'Failed').toMatchObject({ reason: 'BackoffLimitExceeded' });
    await c
      .status(`jobs/${name}`)
      .toMatchObject({ failed, conditions: [{ type: 'FailureTarget' }, { type: 'Failed' }] });
  }
});

test('its failure policy ignores one exit code, and ends it at another', async () => {
  const c = await cluster();
  c.server.podScripts.add({ exitCode: 42 });
  c.server.podScripts.add({ exitCode: 7, times: 2 });
  const rules = [
    ['Ignore', 7],
    ['FailJob', 42],
  ].map(([action, code]) => ({ action, onExitCodes: { operator: 'In', values: [code] } }));
  await c.create('jobs', job('work', { podFailurePolicy: { rules } }));
  await ends(c, 'Failed').toMatchObject({
    reason: 'PodFailurePolicy',
    message: expect.stringMatching(/exit code 42 matching FailJob rule at index 1$/),
  });
  expect([(await c.get(WORK)).status.failed, (await c.names('pods')).length]).toEqual([1, 3]);
});

test('an indexed Job counts the failures of each index', async () => {
  const c = await cluster();
  c.server.podScripts.add({ name: 'work-3-*', exitCode: 1 });
  await c.create(
    'jobs',
    job('work', { completionMode: 'Indexed', completions: 6, parallelism: 3, backoffLimitPerIndex: 1 }),
  );
  await ends(c, 'Failed').toMatchObject({ reason: 'FailedIndexes' });
  expect((await c.get(WORK)).status).toMatchObject({
    completedIndexes: '0-2,4,5',
    failedIndexes: '3',
    succeeded: 5,
    failed: 2,
  });
  expect((await c.list('pods'))[0].spec).toMatchObject({
    hostname: 'work-0',
    containers: [{ env: [{ name: 'JOB_COMPLETION_INDEX' }] }],
  });
});

test('a success policy ends it while other pods run', async () => {
  const c = await cluster();
  c.server.podScripts.add({ name: 'work-1-*', outcome: 'Ready' });
  await c.create(
    'jobs',
    job('work', {
      completionMode: 'Indexed',
      completions: 2,
      parallelism: 2,
      successPolicy: { rules: [{ succeededIndexes: '0' }] },
    }),
  );
  await ends(c, 'Complete').toMatchObject({ reason: 'SuccessPolicy' });
  expect([(await c.get(WORK)).status.failed, (await c.names('pods')).length]).toEqual([undefined, 1]);
});

test('suspending it removes its pods without counting them, and its deadline fails it', async () => {
  const c = await cluster();
  c.server.podScripts.add({ outcome: 'Ready' });
  await c.create('jobs', job('work'));
  await c.status(WORK).toMatchObject({ active: 1, ready: 1 });
  await c.patch(WORK, { spec: { suspend: true } });
  await ends(c, 'Suspended').toMatchObject({ status: 'True' });
  await until(() => c.names('pods')).toEqual([]);
  await c.patch(WORK, { spec: { suspend: false } });
  await c.status(WORK).toMatchObject({ ready: 1, conditions: [{ reason: 'JobResumed' }] });
  await c.patch(WORK, { spec: { activeDeadlineSeconds: 1 } });
  await ends(c, 'Failed').toMatchObject({ reason: 'DeadlineExceeded' });
  expect((await c.get(WORK)).status.failed).toBe(1);
});

test("a deleted Job's pods go, and another controller's Job is left alone", async () => {
  const c = await cluster();
  c.server.podScripts.add({ outcome: 'Ready' });
  await c.create('jobs', job('theirs', { managedBy: 'example.com/queue' }));
  await c.create('jobs', job('work'));
  await c.status(WORK).toMatchObject({ ready: 1 });
  await c.remove(WORK, { propagationPolicy: 'Background' });
  await until(() => c.names('pods')).toEqual([]);
  expect((await c.get('jobs/theirs')).status).toEqual({});
});

test('a CronJob makes the Job of the last time that it missed, and heeds its policy and its history limit', async () => {
  const c = await cluster();
  const script = c.server.podScripts.add({ outcome: 'Ready' });
  const year = new Date().getUTCFullYear();
  const missAYear = () =>
    c.patch('cronjobs/tick/status', { status: { lastScheduleTime: `${year - 2}-06-01T00:00:00Z` } });
  const nameAt = (time) => `tick-${Date.parse(time) / 60_000}`;
  await c.create('cronjobs', {
    metadata: { name: 'tick' },
    spec: { schedule: '@yearly', concurrencyPolicy: 'Forbid', jobTemplate: { spec: job('').spec } },
  });
  await missAYear();
  const first = nameAt(`${year}-01-01T00:00:00Z`);
  await c
    .status('cronjobs/tick')
    .toMatchObject({ active: [{ name: first }], lastScheduleTime: `${year}-01-01T00:00:00Z` });

  await c.patch('cronjobs/tick', { spec: { timeZone: 'Asia/Tokyo' } });
  await missAYear();
  await c.idle();
  expect(await c.names('jobs')).toEqual([first]);
  await c.patch('cronjobs/tick', { spec: { concurrencyPolicy: 'Replace', successfulJobsHistoryLimit: 0 } });
  await until(() => c.names('jobs')).toEqual([expect.not.stringContaining(first)]);
  script.remove();
  await until(() => c.names('jobs')).toEqual([]);
  expect(Object.keys((await c.get('cronjobs/tick')).status)).toEqual(['lastScheduleTime', 'lastSuccessfulTime']);
});
