// Draws histories, plays each on both servers, and shrinks those that differ.

import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import fc from 'fast-check';
import { play } from '../behaviour/compare.ts';
import { differences } from '../behaviour/normalise.ts';
import { type Options, ParityError } from '../support/options.ts';
import { features } from '../support/release.ts';
import type { Servers, WithServers } from '../support/servers.ts';
import { mask } from './mask.ts';

const LANES = 12;
const REPLAYS = 2;
/** A history is longer than a scenario. */
const PATIENCE = 3;

const ABOUT_CUSTOM_RESOURCES = ['custom', 'versions'];

async function loadGenerators({ area, customResources }: Options) {
  const known = readdirSync(new URL('generators', import.meta.url)).map((file) => basename(file, '.ts'));
  const names = area ? area.split(',') : customResources ? ABOUT_CUSTOM_RESOURCES : known.sort();
  for (const name of names)
    if (!known.includes(name)) throw new ParityError(`no generator "${name}"; there are: ${known.join(', ')}`);
  const loaded = await Promise.all(names.map(async (name) => ({ name, ...(await import(`./generators/${name}.ts`)) })));
  return loaded.filter(({ name, needs }) => {
    const isLeftOut = needs && !features.has(needs);
    if (isLeftOut) console.log(`${name} is left out, since the reference lacks ${needs}`);
    return !isLeftOut;
  });
}

async function playHistory(servers: Servers, generator, history) {
  const scenario = {
    id: `t${randomInt(36 ** 5, 36 ** 6).toString(36)}000`,
    run: (t) => generator.play(t, history),
    mask(observation) {
      mask(observation);
      generator.mask?.(observation);
    },
  };
  await play(servers, scenario, PATIENCE);
  return scenario;
}

/**
 * kube-apiserver does not always answer one history alike, since its caches lag and Go's maps have no order. So it is
 * asked again. What keelson answered the first time is what must match.
 */
async function judgeHistory(servers: Servers, generator, history) {
  const first = await playHistory(servers, generator, history);
  for (let again = 0; again < REPLAYS && !first.matches && first.tested; again++) {
    const { fault, observations, matches } = await playHistory(servers, generator, history);
    // managedFields are ordered by the second, so on both servers the clock can decide whether a write changes anything.
    const isByClock =
      matches && differences(observations, first.tested).every(({ path }) => path.endsWith('.resourceVersion'));
    if (isByClock || (!fault && differences(observations, first.tested).length === 0))
      return { ...first, observations, matches: true, wasReplayed: true };
  }
  return first;
}

function explain(title: string, { sent, problems, fault, id }, history): void {
  const requests = fault ? [`history: ${JSON.stringify(history)}`] : sent.map((line) => line.replaceAll(id, '<id>'));
  console.log([title, ...requests, ...(fault ? [`it failed on the reference: ${fault}`] : problems)].join('\n    '));
}

async function runGenerator(servers: Servers, generator, { seed, cases, history, show, shrink }: Options) {
  const total = { histories: 0, different: 0, replayed: 0, cases: 0, answers: 0, accepted: 0 };
  let shown = 0;

  async function check(index: number): Promise<void> {
    let first: Awaited<ReturnType<typeof playHistory>> | undefined;
    let smallest = first;
    let smallestHistory: unknown;
    let shrinksUntil = 0;
    const property = fc.asyncProperty(generator.histories, async (history) => {
      if (first && Date.now() >= shrinksUntil) return true;
      const played = await (first ? playHistory : judgeHistory)(servers, generator, history);
      // A smaller history that the reference cannot play shows nothing.
      if (played.matches || (first && played.fault)) {
        first ??= played;
        return true;
      }
      if (!first && !played.fault && shown < show) shrinksUntil = Date.now() + 1000 * shrink;
      if (!first) shown++;
      first ??= played;
      [smallest, smallestHistory] = [played, history];
      return false;
    });
    await fc.check(property, { seed: seed * 100_003 + index, numRuns: 1, unbiased: true });
    const statuses = first.observations.flatMap(({ status }) => status ?? []);
    total.histories++;
    if (first.wasReplayed) total.replayed++;
    total.cases += first.observations.length;
    total.answers += statuses.length;
    total.accepted += statuses.filter((status) => status < 300).length;
    if (!smallest) return;
    total.different++;
    if (shrinksUntil > 0 || smallest.fault)
      explain(`DIFFERENT --area ${generator.name} --seed ${seed} --history ${index}`, smallest, smallestHistory);
  }

  // A seed and an index draw the same history however the lanes run.
  const wanted = cases * (generator.share ?? 1);
  const end = history === undefined ? (3 * wanted) / generator.casesPerHistory : history + 1;
  let next = history ?? 0;
  await Promise.all(
    Array.from({ length: generator.lanes ?? LANES }, async () => {
      while (next < end && total.cases < wanted) await check(next++);
    }),
  );
  return total;
}

/** Prints a report, and resolves to the percentage of histories that match. */
export async function compareGenerated(withServers: WithServers, options: Options): Promise<number> {
  let [histories, different] = [0, 0];
  async function report(servers: Servers, generator): Promise<void> {
    const total = await runGenerator(servers, generator, options);
    const accepted = Math.round((100 * total.accepted) / total.answers);
    const matching = `${total.histories - total.different}/${total.histories}`;
    const replayed = total.replayed > 0 ? `, and varied in ${total.replayed} histories` : '';
    console.log(
      `${generator.name.padEnd(14)}${matching.padStart(9)} histories, ${total.cases} cases; the reference accepts ${accepted}% of requests${replayed}`,
    );
    histories += total.histories;
    different += total.different;
  }

  const generators = await loadGenerators(options);
  const together = generators.filter(({ setting }) => !setting);
  if (together.length > 0)
    await withServers(async (servers) => {
      for (const generator of together) await report(servers, generator);
    });
  for (const generator of generators)
    if (generator.setting) await withServers((servers) => report(servers, generator), await generator.setting());
  console.log(`generate: ${histories - different}/${histories} histories match, on seed ${options.seed}`);
  return (100 * (histories - different)) / histories;
}
