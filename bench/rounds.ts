// Servers run side by side and take turns, so that a machine's slow minutes fall on all of them alike.
import { resolve } from 'node:path';
import { type Choice, keelson, reference, Subject } from './subject.ts';

export interface RoundOptions {
  readonly onEtcd: boolean;
  readonly rounds: number;
  /** Commands of other builds of keelson, to compare with in place of kube-apiserver. */
  readonly against: readonly string[];
}

/** Lower is better, but for a name that ends in `/s`. */
export type Figures = Record<string, number>;

export const short = (value = Number.NaN): number => Number(value.toPrecision(3));
const sorted = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);
export const median = (values: readonly number[]): number =>
  short(((sorted(values)[values.length >> 1] ?? 0) + (sorted(values)[(values.length - 1) >> 1] ?? 0)) / 2);

/** Prints the first server's figures, beside those of the one at `index` if that is another. */
export function report(rounds: readonly Figures[][], other: string, index: number): void {
  const rows = Object.keys(rounds[0]?.[0] ?? {}).map((name) => {
    const of = (server: number): number[] => rounds.map((figures) => figures[server]?.[name] ?? Number.NaN);
    const power = name.endsWith('/s') ? -1 : 1;
    const ratios = sorted(of(index).map((figure, at) => (figure / (of(0)[at] as number)) ** power));
    const compared = {
      [other]: median(of(index)),
      ratio: median(ratios),
      least: short(ratios[0]),
      greatest: short(ratios.at(-1)),
    };
    return [name, { keelson: median(of(0)), ...(index > 0 && compared) }];
  });
  console.table(Object.fromEntries(rows));
}

/** Each round has new servers. `setUp` runs before the next one starts, and `measure` gives the figures of each. */
export async function inRounds<Server>(
  { onEtcd, rounds, against }: RoundOptions,
  setUp: (subject: Subject) => Promise<Server>,
  measure: (servers: readonly Server[]) => Promise<Figures[]>,
): Promise<void> {
  const round = ([choice, ...rest]: readonly Choice[], started: readonly Server[]): Promise<Figures[]> =>
    choice ? Subject.run(choice, async (subject) => round(rest, [...started, await setUp(subject)])) : measure(started);

  const others = new Map<string, Choice>(against.map((command) => [command, { command: [resolve(command)], onEtcd }]));
  const real = against.length === 0 && reference();
  if (real) others.set('kube-apiserver', real);
  const results: Figures[][] = [];
  while (results.length < rounds) results.push(await round([keelson(onEtcd), ...others.values()], []));
  for (const [index, name] of [...others.keys()].entries()) report(results, name, index + 1);
  if (others.size > 0) return;
  report(results, '', 0);
  console.log('With kube-apiserver and etcd on the PATH, this gives ratios too.');
}
