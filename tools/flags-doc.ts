// docs/flags.md, from the table that the command parses. `npm run docs` writes it.

import { COMMAND_LINE_FLAGS } from '../src/config/flags/command-line.ts';
import { type Flag, flagsWith } from '../src/config/flags/pflag.ts';
import { Catalog, RELEASES } from '../src/releases/catalog.ts';
import { gateFacts, INERT_GATES } from '../src/releases/feature-gates.ts';
import { FEATURES, rowOf } from '../src/releases/features.ts';

function listOf(effect: Flag<unknown>['effect']): string {
  const lines = Object.entries(flagsWith(COMMAND_LINE_FLAGS, effect)).map(
    ([name, { help, default: byDefault }]) => `- \`--${name}${byDefault ? `=${byDefault}` : ''}\` ${help}`,
  );
  return lines.join('\n');
}

const gates = (names: readonly string[]): string => `${names.toSorted().join(', ')}.`;

function refusedGates(): string[] {
  const unlocked = RELEASES.flatMap((release) => {
    const { locked } = gateFacts(release);
    return Object.keys(new Catalog(release).release.features).filter((gate) => !locked.includes(gate));
  });
  const taken = ['AllAlpha', 'AllBeta', ...INERT_GATES];
  return [...new Set(unlocked)].filter((gate) => !taken.includes(gate) && !rowOf(gate)?.switchable);
}

export const flagsDoc = (): string => `# Flags

<!-- Written by npm run docs. -->

Each of kube-apiserver's flags is implemented, has no effect here, or is refused. The syntax is the same. Values shown are
the defaults.

## Implemented

${listOf(undefined)}

## Without effect

${listOf('none')}

## Refused

${listOf('refused')}

## Feature gates

\`--feature-gates\` works as in kube-apiserver. Each release has its own gates, and refuses to change one that it has
locked. \`AllBeta\` and \`AllAlpha\` set every gate of that stage which you do not name. Any gate can be given its default.

These can be opened and closed, in each release that has not locked them:

${gates(Object.keys(FEATURES).filter((name) => rowOf(name)?.switchable))}

These are accepted and change nothing. Most concern other components, or how kube-apiserver works inside:

${gates(INERT_GATES)}

These cannot be changed, since keelson lacks their other state. The start stops and names them, also if \`AllAlpha=true\`
or \`AllBeta\` would change them:

${gates(refusedGates())}
`;
