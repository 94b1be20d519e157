// Runs other projects' tests on keelson or on kube-apiserver. README.md says what each needs.
import { parseArgs } from 'node:util';
import { reference } from '../bench/subject.ts';
import { controllerRuntime } from './controller-runtime/suite.ts';
import { newestControllerRuntime } from './controller-runtime-1.37/suite.ts';
import { fabric8 } from './fabric8/suite.ts';
import { fluxSsa } from './flux-ssa/suite.ts';
import { h2spec } from './h2spec/suite.ts';
import { kopf } from './kopf/suite.ts';
import { kubeRs } from './kube-rs/suite.ts';
import type { Result, Server, Suite } from './support/suite.ts';
import { verdictOn } from './support/verdict.ts';

/** Groups that take about as long as each other, with nothing cached. */
const TURNS: readonly Record<string, Suite>[] = [
  { 'controller-runtime': controllerRuntime },
  { 'controller-runtime-1.37': newestControllerRuntime },
  { 'flux-ssa': fluxSsa, h2spec },
  { kopf, fabric8, 'kube-rs': kubeRs },
];
const SUITES = new Map(TURNS.flatMap((turn) => Object.entries(turn)));

const USAGE = `Usage: npm run suites -- [NAME...] [FLAGS]

  NAME           any of ${[...SUITES.keys()].join(', ')}. With none, all run
  --reference    run them on the kube-apiserver and etcd on the PATH, and not on keelson
  --turn COMMIT  in place of names, the one of ${TURNS.length} groups that this commit's hash chooses`;

function choose(names: readonly string[], commit: string | undefined): [string, Suite][] {
  if (commit !== undefined) {
    if (names.length > 0 || !/^[0-9a-f]+$/.test(commit)) throw new Error("--turn takes a commit's hash, and no names");
    return Object.entries(TURNS[Number.parseInt(commit.slice(0, 7), 16) % TURNS.length] ?? {});
  }
  const unknown = names.find((name) => !SUITES.has(name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is none of ${[...SUITES.keys()].join(', ')}`);
  return [...SUITES].filter(([name]) => names.length === 0 || names.includes(name));
}

async function passes(name: string, suite: Suite, server: Server): Promise<boolean> {
  if (server === 'reference' && suite.lacksReference) {
    console.log(`${name} is left out, since there is no kube-apiserver of its release`);
    return true;
  }
  console.log(`${name} on ${server === 'keelson' ? server : 'kube-apiserver'}`);
  const began = performance.now();
  const results = await suite
    .run(server)
    .catch((error: Error): Result[] => [{ name: 'the set-up', failure: error.message }]);
  const { passed, faults } = verdictOn(suite, results);
  for (const each of results) if (each.wasRepeated) console.log(`  was repeated: ${each.name}`);
  for (const fault of faults) console.log(`  FAILS: ${fault.replaceAll('\n', '\n    ')}`);
  console.log(`  ${passed} of ${results.length} pass, in ${Math.round((performance.now() - began) / 1000)} s`);
  return faults.length === 0;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { help: { type: 'boolean' }, reference: { type: 'boolean' }, turn: { type: 'string' } },
  });
  if (values.help) return console.log(USAGE);
  if (values.reference && !reference()) throw new Error('put kube-apiserver 1.34 and etcd on the PATH');
  for (const [name, suite] of choose(positionals, values.turn))
    if (!(await passes(name, suite, values.reference ? 'reference' : 'keelson'))) process.exitCode = 1;
}

await main().catch((error: Error) => {
  console.error(`suites: ${error.message}`);
  process.exitCode = 2;
});
