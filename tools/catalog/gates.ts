// npx tsx tools/catalog/gates.ts
// Writes catalog/gates/<release>.json, by asking the kube-apiserver on the PATH. That never gets as far as serving.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import type { GateFacts } from '../../src/releases/feature-gates.ts';
import type { ReleaseFacts } from '../../src/releases/format.ts';

function ask(flag: string): string {
  const { stdout, stderr, error } = spawnSync('kube-apiserver', [flag], { encoding: 'utf8' });
  if (error) throw error;
  return stdout + stderr;
}

const captures = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = '']) => name);

const defaultsOf = (release: string): Record<string, boolean> =>
  (JSON.parse(readFileSync(`catalog/${release}/release.json`, 'utf8')) as ReleaseFacts).features;

/** With one name on a line, for diffs. */
const write = (release: string, facts: GateFacts): void =>
  writeFileSync(`catalog/gates/${release}.json`, `${JSON.stringify(facts).replaceAll(/[[,{]/g, '$&\n')}\n`);

const [release = ''] = captures(ask('--version'), /v(1\.\d+)\./g);
const features = defaultsOf(release);
const gates = Object.keys(features).filter((gate) => gate !== 'AllAlpha' && gate !== 'AllBeta');

const help = ask('--help');
const atStage = (stage: string): string[] =>
  captures(help, new RegExp(`(\\w+)=true\\|false \\(${stage} `, 'g')).filter((gate) => gates.includes(gate));

// Only a refusal tells of a lock, and older servers name one at a time.
const locked = new Set<string>();
for (let before = -1; before < locked.size; ) {
  before = locked.size;
  const flipped = gates.filter((gate) => !locked.has(gate)).map((gate) => `${gate}=${!features[gate]}`);
  const refusal = ask(`--feature-gates=${flipped.join(',')}`);
  for (const gate of captures(refusal, /cannot set feature gate (\w+) to \w+, feature is locked/g)) locked.add(gate);
}

const facts: GateFacts = { alpha: atStage('ALPHA'), beta: atStage('BETA'), locked: [...locked].sort() };
write(release, facts);

// 1.28 has no server to ask.
if (release === '1.29') {
  const words = (text: string): string[] => text.trim().split(/\s+/);
  const stableSince = words(`
    APIListChunking APIPriorityAndFairness CSINodeExpandSecret CustomResourceValidationExpressions JobReadyPods KMSv2
    KMSv2KDF ReadWriteOncePod RemainingItemCount ServiceNodePortStaticSubrange`);
  const older = defaultsOf('1.28');
  const were = (holds: (gate: string) => boolean): string[] => Object.keys(older).filter(holds);
  const wasAlpha = (gate: string): boolean =>
    facts.alpha.includes(gate) ||
    (!older[gate] &&
      features[gate] !== false &&
      !stableSince.includes(gate) &&
      gate !== 'UnauthenticatedHTTP2DOSMitigation');
  write('1.28', {
    alpha: were(wasAlpha),
    beta: were((gate) => !wasAlpha(gate) && (facts.beta.includes(gate) || stableSince.includes(gate))),
    locked: were((gate) => (locked.has(gate) ? !stableSince.includes(gate) : !wasAlpha(gate) && !(gate in features))),
  });
}
