// The processor time of each kind of request, with the server's etcd counted in. The load generator limits the rate.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, makeBenchAccount } from './client.ts';
import { type Figures, inRounds, type RoundOptions } from './rounds.ts';
import type { Subject } from './subject.ts';
import { allJobs, type Job, PARTS } from './workloads.ts';

interface Measured {
  readonly subject: Subject;
  readonly jobs: AsyncGenerator<Job, void>;
  readonly figures: Figures;
}

function noteMemory({ subject, figures }: Omit<Measured, 'jobs'>, name: string, field: 'VmRSS' | 'VmHWM'): void {
  figures[`${name} memory, MB`] = subject.megabytes(field);
  if (subject.choice.onEtcd) figures[`  etcd's share of ${name} memory`] = subject.megabytes(field, 'etcd');
}

async function setUp(subject: Subject, scale: number): Promise<Measured> {
  const token = await makeBenchAccount(subject.connect());
  await sleep(1000);
  const figures: Figures = { 'start, ms': subject.readyMs };
  noteMemory({ subject, figures }, 'idle', 'VmRSS');
  const clients = Array.from({ length: 4 }, () => subject.connect(token));
  let turn = 0;
  const client = (): Client => clients[turn++ % clients.length] as Client;
  return { subject, figures, jobs: allJobs({ client, newClient: () => subject.connect(token), scale }) };
}

/** Returns what notes the job's cost, once it is done. */
function beginJob({ subject, figures }: Measured, { name, count }: Job): () => void {
  const [all, etcd] = [subject.cpuMs(), subject.cpuMs('etcd')];
  return () => {
    figures[`${name}, µs`] = ((subject.cpuMs() - all) * 1000) / count;
    if (subject.choice.onEtcd) figures[`  etcd's share of: ${name}`] = ((subject.cpuMs('etcd') - etcd) * 1000) / count;
  };
}

async function measure(servers: readonly Measured[]): Promise<Figures[]> {
  for (;;) {
    const jobs: Job[] = [];
    for (const server of servers) {
      const next = await server.jobs.next();
      if (!next.done) jobs.push(next.value);
    }
    if (jobs.length === 0) break;
    const ends = servers.map((server, index) => beginJob(server, jobs[index] as Job));
    for (let part = 0; part < PARTS; part++) for (const job of jobs) await job.run(part);
    for (const end of ends) end();
  }
  for (const server of servers) noteMemory(server, 'peak', 'VmHWM');
  return servers.map(({ figures }) => figures);
}

export const costs = (options: RoundOptions, scale: number): Promise<void> =>
  inRounds(options, (subject) => setUp(subject, scale), measure);
