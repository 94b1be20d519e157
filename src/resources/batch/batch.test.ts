import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';
import { selector, template } from '../apps/fixtures.ts';

const api = testServer();
const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const CRON_JOBS = '/apis/batch/v1/namespaces/default/cronjobs';
const containing = (causes) => causes.map((cause) => expect.stringContaining(cause));

const job = (name, spec = {}) => ({
  metadata: { name },
  spec: { template: template({ restartPolicy: 'Never' }), ...spec },
});
const indexed = { completionMode: 'Indexed', completions: 10 };
const conditions = (...types) => types.map((type) => ({ type, status: 'True' }));
const [EARLY, LATE] = ['2020-01-01T00:00:00Z', '2020-01-02T00:00:00Z'];

test('a Job selects its pods by its uid', async () => {
  const { metadata, spec } = (await api.post(JOBS, job('own'))).body;
  expect(spec).toMatchObject({ completions: 1, parallelism: 1, backoffLimit: 6, completionMode: 'NonIndexed' });
  expect(spec.selector).toEqual({ matchLabels: { 'batch.kubernetes.io/controller-uid': metadata.uid } });
  expect(spec.template.metadata.labels).toMatchObject({ 'job-name': 'own', 'controller-uid': metadata.uid });
  expect(metadata.labels).toEqual(spec.template.metadata.labels);
});

test.each([
  [{ selector }, ['`selector` not auto-generated']],
  [{ template: template() }, ['restartPolicy: Required value']],
  [{ managedBy: 'mine' }, ['must be a domain-prefixed path']],
  [{ maxFailedIndexes: 1 }, ['when maxFailedIndexes is specified', 'requires indexed completion mode']],
  [{ ...indexed, completions: 100_001, backoffLimitPerIndex: 1 }, ['must be specified when completions is above']],
  [{ ...indexed, successPolicy: { rules: [{ succeededIndexes: '2-4,3' }] } }, ['previous: 4, current: 3']],
  [{ ...indexed, successPolicy: { rules: [{ succeededIndexes: '1,3-4', succeededCount: 4 }] } }, ['equal to 3 (the']],
  [{ podFailurePolicy: { rules: [{ action: 'Count' }] } }, ['specifying one of OnExitCodes']],
  [
    { podFailurePolicy: { rules: [{ action: 'FailIndex', onExitCodes: { operator: 'In', values: [1, 0] } }] } },
    ['requires the backoffLimitPerIndex', 'must not be 0', 'must be ordered'],
  ],
])('refuses a Job with %j', async (spec, causes) => {
  expect((await api.post(`${JOBS}?dryRun=All`, job('a', spec))).causes).toEqual(containing(causes));
});

test('a suspended Job can be placed until it first starts', async () => {
  await api.must.post(JOBS, job('queued', { suspend: true }));
  const place = (zone) => api.patch(`${JOBS}/queued`, { spec: { template: { spec: { nodeSelector: { zone } } } } });
  expect((await place('a')).status).toBe(200);
  await api.must.patch(`${JOBS}/queued/status`, { status: { startTime: EARLY } });
  expect((await place('b')).causes).toEqual(containing(['field is immutable']));
});

test('an indexed Job grows only together with its parallelism', async () => {
  await api.must.post(JOBS, job('elastic', indexed));
  expect((await api.patch(`${JOBS}/elastic`, { spec: { completions: 20 } })).causes).toEqual(containing(['in tandem']));
  expect((await api.patch(`${JOBS}/elastic`, { spec: { completions: 20, parallelism: 20 } })).status).toBe(200);
});

test.each([
  [
    'early',
    { conditions: conditions('Failed'), startTime: EARLY, active: 1 },
    ['without the FailureTarget', 'active>0'],
  ],
  [
    'untimed',
    { conditions: conditions('Complete', 'SuccessCriteriaMet') },
    ['completionTime is req', 'startTime is req'],
  ],
  ['overlap', { completedIndexes: '1-4', failedIndexes: '0,3-5' }, ['overlap at index: 3']],
  ['beyond', { completedIndexes: '10', ready: 1 }, ['more ready pods than active', 'too large index']],
])('refuses the status %s', async (name, status, causes) => {
  await api.must.post(JOBS, job(name, { ...indexed, backoffLimitPerIndex: 1 }));
  expect((await api.patch(`${JOBS}/${name}/status`, { status })).causes).toEqual(containing(causes));
});

test('a finished Job stays finished', async () => {
  await api.must.post(JOBS, job('done'));
  const status = {
    conditions: conditions('SuccessCriteriaMet', 'Complete'),
    startTime: EARLY,
    completionTime: LATE,
    succeeded: 1,
  };
  await api.must.patch(`${JOBS}/done/status`, { status });
  const answer = await api.patch(`${JOBS}/done/status`, {
    status: { conditions: null, completionTime: null, succeeded: 0 },
  });
  expect(answer.causes).toEqual(containing(['terminal Complete', 'disable the SuccessCriteriaMet', 'cannot decrease']));
  expect((await api.get(`${JOBS}?fieldSelector=status.successful=1`)).body.items).toHaveLength(1);
});

test('a plain delete orphans the pods, and says so', async () => {
  await api.must.post(JOBS, job('deleted'));
  const answer = await api.delete(`${JOBS}/deleted`);
  expect(answer.body.metadata.finalizers).toEqual(['orphan']);
  expect(answer.warnings).toEqual(containing(['child pods are preserved by default']));
});

test.each([
  ['a', { schedule: '* * *' }, ['expected exactly 5 fields']],
  ['a', { schedule: 'TZ=UTC @daily' }, ['use timeZone field instead']],
  ['a', { timeZone: 'Local' }, ['must be an explicit time zone']],
  ['a', { timeZone: 'Mars/Olympus' }, ['unknown time zone Mars/Olympus']],
  ['a', { jobTemplate: job('', { selector }) }, ['`selector` will be auto-generated']],
  ['a'.repeat(53), {}, ['must be no more than 52 characters']],
])('refuses the CronJob %s with %j', async (name, spec, causes) => {
  const cronJob = { metadata: { name }, spec: { schedule: '@daily', jobTemplate: job(''), ...spec } };
  expect((await api.post(CRON_JOBS, cronJob)).causes).toEqual(containing(causes));
});
