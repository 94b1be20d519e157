// The processor time of each kind of request, with the server's etcd counted in. The load generator limits the rate.
// The servers run side by side and take turns, so that a machine's slow minutes fall on all of them alike.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, makeAccount } from './client.ts';
import { type Choice, keelson, reference, Subject } from './subject.ts';
import { allJobs, type Job, PARTS } from './workloads.ts';

export interface CostOptions {
  readonly onEtcd: boolean;
  readonly scale: number;
  readonly rounds: number;
  /** Commands of other builds of keelson, to compare with in place of kube-apiserver. */
  readonly against: readonly string[];
}

type Figures = Record<string, number>;

interface Measured {
  readonly subject: Subject;
  readonly jobs: AsyncGenerator<Job, void>;
  readonly figures: Figures;
}

async function setUp(subject: Subject, scale: number): Promise<Measured> {
  const admin = subject.connect();
  await admin.must('POST', '/api/v1/namespaces', { metadata: { name: 'bench' } });
  const token = await makeAccount(admin, 'bench', 'default');
  await sleep(1000);
  const figures: Figures = { 'start, ms': subject.readyMs, 'idle memory, MB': subject.megabytes('VmRSS') };
  const clients = Array.from({ length: 4 }, () => subject.connect(token));
  let turn = 0;
  const client = (): Client => clients[turn++ % clients.length] as Client;
  return { subject, figures, jobs: allJobs({ client, newClient: () => subject.connect(token), scale }) };
}

async function measure(servers: readonly Measured[]): Promise<Figures[]> {
  for (;;) {
    const jobs: Job[] = [];
    for (const server of servers) {
      const next = await server.jobs.next();
      if (!next.done) jobs.push(next.value);
    }
    if (jobs.length === 0) break;
    const before = servers.map(({ subject }) => subject.cpuMs());
    for (let part = 0; part < PARTS; part++) for (const job of jobs) await job.run(part);
    for (const [index, { subject, figures }] of servers.entries()) {
      const { name, count } = jobs[index] as Job;
      figures[`${name}, µs`] = ((subject.cpuMs() - (before[index] as number)) * 1000) / count;
    }
  }
  return servers.map(({ subject, figures }) => ({ ...figures, 'peak memory, MB': subject.megabytes('VmHWM') }));
}

/** The figures of each choice, from new servers. */
function round([choice, ...others]: readonly Choice[], scale: number, started: Measured[] = []): Promise<Figures[]> {
  if (!choice) return measure(started);
  return Subject.run(choice, async (subject) => round(others, scale, [...started, await setUp(subject, scale)]));
}

const short = (value = Number.NaN): number => Number(value.toPrecision(3));
const sorted = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);
const median = (values: readonly number[]): number =>
  short(((sorted(values)[values.length >> 1] ?? 0) + (sorted(values)[(values.length - 1) >> 1] ?? 0)) / 2);

function report(rounds: readonly Figures[][], other: string, index: number): void {
  const rows = Object.keys(rounds[0]?.[0] ?? {}).map((name) => {
    const of = (server: number): number[] => rounds.map((figures) => figures[server]?.[name] ?? Number.NaN);
    const ratios = sorted(of(index).map((cost, at) => cost / (of(0)[at] as number)));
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

export async function costs({ onEtcd, scale, rounds, against }: CostOptions): Promise<void> {
  const others = new Map<string, Choice>(against.map((command) => [command, { command: [resolve(command)], onEtcd }]));
  const real = against.length === 0 && reference();
  if (real) others.set('kube-apiserver', real);
  const results: Figures[][] = [];
  while (results.length < rounds) results.push(await round([keelson(onEtcd), ...others.values()], scale));
  for (const [index, name] of [...others.keys()].entries()) report(results, name, index + 1);
  if (others.size > 0) return;
  report(results, '', 0);
  console.log('With kube-apiserver and etcd on the PATH, this gives ratios too.');
}
