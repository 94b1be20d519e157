// docs/flags.md, from the table that the command parses. `npm run docs` writes it.

import { COMMAND_LINE_FLAGS } from '../src/config/flags/command-line.ts';
import { type Flag, flagsWith } from '../src/config/flags/pflag.ts';
import { INERT_GATES } from '../src/releases/feature-gates.ts';
import { FEATURES, rowOf } from '../src/releases/features.ts';

function listOf(effect: Flag<unknown>['effect']): string {
  const lines = Object.entries(flagsWith(COMMAND_LINE_FLAGS, effect)).map(
    ([name, { help, default: byDefault }]) => `- \`--${name}${byDefault ? `=${byDefault}` : ''}\` ${help}`,
  );
  return lines.join('\n');
}

const gates = (names: readonly string[]): string => `${names.toSorted().join(', ')}.`;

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

Any gate can be given its default. These can be opened and closed:

${gates(Object.keys(FEATURES).filter((name) => rowOf(name)?.switchable))}

These are accepted and change nothing, since they concern other components or kube-apiserver's insides:

${gates(INERT_GATES)}

Every other change is refused.
`;
