// Runs every scenario on both servers, and compares what it observed.

import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inLanes } from '../../bench/client.ts';
import { releaseOf } from '../../bench/subject.ts';
import { CURRENT_RELEASE } from '../../src/releases/catalog.ts';
import { Connection } from '../support/connection.ts';
import { isCustomPath } from '../support/custom-resources.ts';
import { type Options, ParityError } from '../support/options.ts';
import type { Servers } from '../support/servers.ts';
import { runScenario } from './context.ts';
import { differences } from './normalise.ts';

const REFERENCE_LIMIT_MS = 30_000;
const KEELSON_LIMIT_MS = 10_000;
const LANES = 12;
const NOTHING = 'it observed nothing';
/** The areas that have scenarios about custom resources. */
const WITH_CUSTOM_RESOURCES = ['apply', 'cel', 'crd', 'custom-requests', 'custom-schemas'];

async function serves(server: Servers['reference'], path: string): Promise<boolean> {
  const connection = new Connection(server);
  try {
    return (await connection.request('GET', path)).status !== 404;
  } finally {
    connection.close();
  }
}

async function loadScenarios({ area, only = '' }: Options, { reference, onlyCustom }: Servers) {
  const known = readdirSync(new URL('scenarios', import.meta.url)).map((file) => basename(file, '.ts'));
  const scenarios = [];
  for (const name of area ? new Set(area.split(',')) : onlyCustom ? WITH_CUSTOM_RESOURCES : known.sort()) {
    if (!known.includes(name)) throw new ParityError(`no area "${name}"; there are: ${known.join(', ')}`);
    const module = await import(`./scenarios/${name}.ts`);
    if (module.needs && !(await serves(reference, module.needs))) {
      console.log(`${name} is left out, since the reference does not serve ${module.needs}`);
      continue;
    }
    for (const [group, alone] of [
      [module.default, false],
      [module.alone ?? {}, true],
    ]) {
      Object.entries(group).forEach(([title, run], place, all) => {
        if (title.includes(only)) scenarios.push({ area: name, title, run, alone, place: place / all.length });
      });
    }
  }
  if (!scenarios.length) throw new ParityError('no scenario is selected');
  // Both servers see the same names.
  const runId = `t${randomInt(36 ** 5, 36 ** 6).toString(36)}`;
  return scenarios.map((scenario, index) => ({ ...scenario, id: runId + String(index).padStart(3, '0') }));
}

/** Empties each observation of a request for anything else. An event goes with the watch before it. */
function keepCustom(observations): void {
  let isCustom = true;
  for (const [index, { what }] of observations.entries()) {
    const path = /^[A-Z]+ (\/.*)/.exec(what)?.[1];
    if (path) isCustom = isCustomPath(path);
    if (!isCustom && (path || what === 'event')) observations[index] = { what, isLeftOut: true };
  }
}

/** Plays `scenario` on both servers, and adds the outcome to it. */
export async function play(servers: Servers, scenario, patience = 1): Promise<void> {
  const onReference = runScenario(servers.reference, scenario, sleep(patience * REFERENCE_LIMIT_MS));
  // On a machine so busy that the reference is slow too, keelson gets three times the reference's time.
  const deadline = Promise.all([
    sleep(patience * KEELSON_LIMIT_MS),
    onReference.then(({ ms, error }) => sleep(error ? 0 : 2 * ms)),
  ]);
  const [reference, keelson] = await Promise.all([onReference, runScenario(servers.keelson, scenario, deadline)]);
  for (const { observations } of [reference, keelson]) for (const each of observations) scenario.mask?.(each);
  if (servers.onlyCustom) for (const { observations } of [reference, keelson]) keepCustom(observations);
  scenario.observations = reference.observations;
  scenario.tested = keelson.error ? undefined : keelson.observations;
  scenario.fault =
    reference.error ?? (reference.observations.some(({ isLeftOut }) => !isLeftOut) ? undefined : NOTHING);
  const { lines, index } = describe(reference, keelson);
  scenario.problems = lines;
  scenario.sent = reference.sent.slice(0, reference.sentBefore[index]);
  scenario.matches = !scenario.fault && !scenario.problems.length;
}

/** The first observation that differs. Later ones often follow from it. */
function describe(reference, keelson): { lines: string[]; index?: number } {
  const clip = (value) => (JSON.stringify(value) ?? '(absent)').replace(/^(.{400}).+/s, '$1...');
  const rank = (path) => (path === '.status' ? 0 : path === '.body.message' ? 1 : 2);
  const lines = keelson.error ? [`it stopped on keelson: ${keelson.error}`] : [];
  for (let index = 0; index < Math.max(reference.observations.length, keelson.observations.length); index++) {
    const [expected, actual] = [reference.observations[index], keelson.observations[index]];
    if (keelson.error && !actual?.status && !actual?.body) break;
    const found = differences(expected, actual);
    if (!found.length) continue;
    lines.push(`observation ${index + 1}: ${(expected ?? actual).what}`);
    // Where one is a refusal, its message says more than all else.
    if (expected?.status !== actual?.status) found.sort((a, b) => rank(a.path) - rank(b.path));
    for (const { path, left, right } of found.slice(0, 3))
      lines.push(`  at ${path || '.'}`, `    reference: ${clip(left)}`, `    keelson:   ${clip(right)}`);
    if (found.length > 3) lines.push(`  and ${found.length - 3} more`);
    return { lines, index };
  }
  return { lines };
}

const label = ({ area, title }): string => `${area}: ${title}`;
const matching = (scenarios): number => scenarios.filter(({ matches }) => matches).length;

function report(scenarios, { print, show }: Options): void {
  for (const scenario of print ? scenarios : [])
    console.log([`# ${label(scenario)}`, ...scenario.observations.map((each) => JSON.stringify(each))].join('\n'));
  for (const [index, scenario] of scenarios.filter(({ matches, fault }) => !matches && !fault).entries())
    console.log([`DIFFERENT ${label(scenario)}`, ...(index < show ? scenario.problems : [])].join('\n    '));
  for (const area of new Set(scenarios.map((scenario) => scenario.area))) {
    const inArea = scenarios.filter((scenario) => scenario.area === area);
    console.log(area.padEnd(14) + `${matching(inArea)}/${inArea.length}`.padStart(7));
  }
}

/** Prints a report, and resolves to the percentage that match. */
export async function compareBehaviour(servers: Servers, options: Options): Promise<number> {
  let scenarios = await loadScenarios(options, servers);
  // Areas are interleaved, so that scenarios that mostly wait overlap with those that mostly compute.
  const together = scenarios.filter(({ alone }) => !alone).sort((a, b) => a.place - b.place);
  await inLanes(together.length, LANES, (index) => play(servers, together[index]));
  for (const scenario of scenarios) if (scenario.alone) await play(servers, scenario);

  if (servers.onlyCustom) scenarios = scenarios.filter(({ fault }) => fault !== NOTHING);
  report(scenarios, options);
  const faults = scenarios.filter(({ fault }) => fault).map((scenario) => `${label(scenario)}: ${scenario.fault}`);
  // The scenarios are written for the default release, and another lacks what some of them set up.
  if (servers.onlyCustom || releaseOf(servers.reference.choice) !== CURRENT_RELEASE) {
    for (const fault of faults) console.log(`not scored, since it failed on the reference: ${fault.slice(0, 200)}`);
    scenarios = scenarios.filter(({ fault }) => !fault);
  } else if (faults.length)
    throw new ParityError(['there is no figure, since these failed on the reference:', ...faults].join('\n    '));
  const percent = (100 * matching(scenarios)) / scenarios.length;
  console.log(`behaviour: ${matching(scenarios)}/${scenarios.length} match (${Math.floor(percent * 10) / 10}%)`);
  return percent;
}
