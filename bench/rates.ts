// The most requests that a server answers in a second. It shares the whole machine with its etcd and with the load.
import { inLanes, makeBenchAccount } from './client.ts';
import type { LightClient } from './light-client.ts';
import { LEASES, leaseSpec, PODS, pod } from './objects.ts';
import { type Figures, inRounds, type RoundOptions } from './rounds.ts';
import type { Subject } from './subject.ts';

const LANES = 128;
/** Of each kind of request. The first warms the server up, and is not timed. */
const PARTS = 6;

export type Send = (client: LightClient, index: number, lane: number) => Promise<void>;

export const LOADS: readonly { name: string; perPart: number; send: Send }[] = [
  {
    name: 'create a pod',
    perPart: 2000,
    send: (client, index) => client.must('POST', PODS, JSON.stringify(pod(index))),
  },
  {
    name: 'get a pod',
    perPart: 6000,
    send: (client, index) => client.must('GET', `${PODS}/shop-${index % 2000}`),
  },
  {
    name: 'patch a lease',
    perPart: 3000,
    send: (client, index, lane) =>
      client.must('PATCH', `${LEASES}/l${lane}`, JSON.stringify({ spec: leaseSpec(`term-${index}`) })),
  },
];

/** Makes what the loads need, and resolves to a token. */
export async function prepareLoads(subject: Subject): Promise<string> {
  const admin = subject.connect();
  const token = await makeBenchAccount(admin);
  await inLanes(LANES, 8, (lane) => admin.must('POST', LEASES, { metadata: { name: `l${lane}` } }));
  return token;
}

/** Each lane keeps to one of the connections. */
export const sendPart = (clients: readonly LightClient[], part: number, count: number, send: Send): Promise<void> =>
  inLanes(count, LANES, (index, lane) =>
    send(clients[lane % clients.length] as LightClient, part * count + index, lane),
  );

async function setUp(subject: Subject): Promise<LightClient[]> {
  const token = await prepareLoads(subject);
  return Array.from({ length: 4 }, () => subject.connectLightly(token));
}

async function measure(connections: readonly LightClient[][]): Promise<Figures[]> {
  const servers = connections.map((clients) => ({ clients, ms: 0, figures: {} as Figures }));
  for (const { name, perPart, send } of LOADS) {
    for (let part = 0; part < PARTS; part++)
      for (const server of servers) {
        const since = performance.now();
        await sendPart(server.clients, part, perPart, send);
        server.ms = part === 0 ? 0 : server.ms + performance.now() - since;
      }
    for (const { ms, figures } of servers) figures[`${name}, /s`] = (perPart * (PARTS - 1) * 1000) / ms;
  }
  return servers.map(({ figures }) => figures);
}

export const rates = (options: RoundOptions): Promise<void> => inRounds(options, setUp, measure);
