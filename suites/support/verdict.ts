import type { Result, Suite } from './suite.ts';

export interface Verdict {
  readonly passed: number;
  /** Why the run fails. Empty if it does not. */
  readonly faults: readonly string[];
}

export function verdictOn({ floor, failsOnReference = [] }: Omit<Suite, 'run'>, results: readonly Result[]): Verdict {
  const failed = results.filter(({ failure }) => failure !== undefined);
  const passed = results.length - failed.length;
  const faults = failed
    .filter(({ name }) => !failsOnReference.includes(name))
    .map(({ name, failure }) => `${name}\n${failure}`);
  return { passed, faults: passed < floor ? [...faults, `${passed} passed, and the floor is ${floor}`] : faults };
}
