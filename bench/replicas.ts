// What each of one, two and three servers on one etcd spends, for a load that is shared out evenly among them.
import { setTimeout as sleep } from 'node:timers/promises';
import { LOADS, prepareLoads, sendPart } from './rates.ts';
import { type Figures, short } from './rounds.ts';
import { type Choice, keelson, reference, Subject } from './subject.ts';

const MOST_SERVERS = 3;
/** The first warms the servers up, and is not counted. */
const PARTS = 4;
/** For the servers to take in the last changes. */
const SETTLE_MS = 300;

async function measure(servers: readonly Subject[], token: string): Promise<Record<string, Figures>> {
  const clients = [0, 1].flatMap(() => servers.map((server) => server.connectLightly(token)));
  const spent = (processes: 'server' | 'etcd'): number => servers.reduce((sum, each) => sum + each.cpuMs(processes), 0);
  const rows: Record<string, Figures> = {};
  for (const { name, perPart, send } of LOADS) {
    await sendPart(clients, 0, perPart, send);
    await sleep(SETTLE_MS);
    const [ours, etcd] = [spent('server'), spent('etcd')];
    for (let part = 1; part < PARTS; part++) await sendPart(clients, part, perPart, send);
    await sleep(SETTLE_MS);
    const perRequest = (ms: number): number => short((ms * 1000) / (perPart * (PARTS - 1)));
    rows[`${name}, with ${servers.length}`] = {
      'each server, µs': perRequest((spent('server') - ours) / servers.length),
      'etcd, µs': perRequest(spent('etcd') - etcd),
    };
  }
  return rows;
}

function withServers(choice: Choice, count: number): Promise<Record<string, Figures>> {
  return Subject.run(choice, async (first) => {
    const token = await prepareLoads(first);
    const add = (servers: readonly Subject[]): Promise<Record<string, Figures>> =>
      servers.length === count
        ? measure(servers, token)
        : Subject.run(choice, (next) => add([...servers, next]), first);
    return add([first]);
  });
}

export async function replicas(): Promise<void> {
  for (const [name, choice] of Object.entries({ keelson: keelson(true), 'kube-apiserver': reference() })) {
    if (!choice) continue;
    const rows: [string, Figures][] = [];
    for (let count = 1; count <= MOST_SERVERS; count++) rows.push(...Object.entries(await withServers(choice, count)));
    console.log(name);
    console.table(Object.fromEntries(rows.sort(([a], [b]) => a.localeCompare(b))));
  }
}
