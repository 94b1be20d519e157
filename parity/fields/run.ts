// Runs the cases. The few real writes happen between batches of dry runs, so order within a batch is irrelevant.
import { judge } from './judge.ts';
import { chooseMutation, unchanged } from './mutate.ts';
import { normalise } from './normalise.ts';
import { mapParallel } from './parallel.ts';
import { succeeded } from './server.ts';
import { createFixtures, readSettled, removeSamples } from './stage.ts';
import { remember, updateBases } from './stored.ts';

const DRY_RUN = '?dryRun=All';

/** Calls `work` for both sides at once and resolves to {reference, keelson}. */
async function onBoth(work) {
  const [reference, keelson] = await Promise.all([work('reference'), work('keelson')]);
  return { reference, keelson };
}

/**
 * `servers` is {reference, keelson}. Resolves to {results, unanswered}. A few inputs make
 * kube-apiserver panic and drop the request; those cases are listed as unanswered and not scored.
 */
export async function run(servers, { schemas, examples }, resources, plannedCases) {
  const results = [];
  const unanswered = [];
  const held = new Map(); // sample -> {reference, keelson, bases}

  function score({ resource, sample, action }, mutation, request, answers, bodies) {
    if (answers.reference.failure)
      return void unanswered.push(`${request}, ${mutation.description}: ${answers.reference.failure}`);
    const [reference, keelson] = ['reference', 'keelson'].map((side) =>
      normalise(answers[side], bodies?.[side], held.get(sample)?.[side]),
    );
    const verdict = judge(reference, keelson);
    return {
      resource: resource.id,
      sample: sample.name,
      action,
      mutation: mutation.description,
      mutated: mutation !== unchanged,
      accepted: succeeded(reference),
      ...verdict,
      ...((!verdict.exact || (mutation === unchanged && !succeeded(reference))) && {
        request,
        body: bodies?.keelson,
        reference,
        keelson,
      }),
    };
  }

  function hold(sample, answers) {
    const [reference, keelson] = [answers.reference, answers.keelson].map((answer) =>
      succeeded(answer) ? remember(answer.body, sample) : undefined,
    );
    if (reference) held.set(sample, { reference, keelson, bases: updateBases(reference, keelson) });
  }

  function baseOf({ sample, action }, side) {
    if (action === 'create') return sample.object;
    const base = held.get(sample).bases[side];
    return action === 'status' ? { ...base, status: sample.status } : base;
  }

  async function write(testCase, mutation, query) {
    const { resource, sample, action } = testCase;
    const [method, path] = {
      create: ['POST', resource.collection],
      update: ['PUT', sample.path],
      status: ['PUT', `${sample.path}/status`],
    }[action];
    const bodies = await onBoth((side) => mutation.apply(baseOf(testCase, side)));
    const answers = await onBoth((side) => servers[side].request(resource.id, method, path + query, bodies[side]));
    return { answers, result: score(testCase, mutation, `${method} ${path}${query}`, answers, bodies) };
  }

  async function mutated(testCase) {
    const { resource, action, random } = testCase;
    const mutation = chooseMutation({ schemas, examples, random }, resource, action, baseOf(testCase, 'neutral'));
    return (await write(testCase, mutation, DRY_RUN)).result;
  }

  async function create(entry) {
    const { answers, result } = await write(
      { ...entry, action: 'create' },
      unchanged,
      entry.sample.dryRunOnly ? DRY_RUN : '',
    );
    if (!entry.sample.dryRunOnly) hold(entry.sample, answers);
    return result;
  }

  async function read({ resource, sample }) {
    const answers = await onBoth((side) => readSettled(servers[side], resource, sample));
    const result = score({ resource, sample, action: 'read' }, unchanged, `GET ${sample.path}`, answers, {
      reference: sample.object,
      keelson: sample.object,
    });
    hold(sample, answers);
    return result;
  }

  async function writeStatus({ resource, sample }) {
    const { answers, result } = await write(
      { resource, sample, action: 'status' },
      unchanged,
      resource.awaitCondition ? DRY_RUN : '',
    );
    if (!resource.awaitCondition)
      hold(
        sample,
        await onBoth((side) =>
          succeeded(answers[side]) ? answers[side] : readSettled(servers[side], resource, sample),
        ),
      );
    return result;
  }

  async function batch(items, work) {
    for (const result of await mapParallel(items, work)) if (result) results.push(result);
    if (unanswered.length > 10 + plannedCases.length / 100)
      throw new Error(`the reference is not answering: ${unanswered[0]}`);
  }

  const isHeld = ({ sample }) => held.has(sample);
  const changes = (afterStatus) =>
    plannedCases.filter((each) => each.action !== 'create' && each.afterStatus === afterStatus && isHeld(each));
  const entries = resources.flatMap((resource) => resource.samples.map((sample) => ({ resource, sample })));
  const tidy = () =>
    onBoth((side) =>
      removeSamples(
        servers[side],
        entries.filter(({ sample }) => !sample.dryRunOnly),
      ),
    );

  await tidy();
  await onBoth((side) => createFixtures(servers[side]));
  try {
    await batch(
      plannedCases.filter(({ action }) => action === 'create'),
      mutated,
    );
    await batch(entries, create);
    await batch(entries.filter(isHeld), read);
    await batch(changes(false), mutated);
    await batch(
      entries.filter((entry) => isHeld(entry) && entry.resource.hasStatus && entry.sample.status),
      writeStatus,
    );
    await batch(changes(true), mutated);
  } finally {
    await tidy();
  }
  return { results, unanswered };
}
