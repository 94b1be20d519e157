// What one client waits, by the clock, when nobody else asks.
import { type Client, makeBenchAccount, percentiles } from './client.ts';
import { PODS, pod } from './objects.ts';
import { type Figures, inRounds, type RoundOptions } from './rounds.ts';

const COUNT = 3000;
/** In shorter turns, each server would find the processor's caches full of the other's. */
const TURN = 100;

const REQUESTS: Record<string, (client: Client, index: number) => Promise<unknown>> = {
  'create a pod': (client, index) => client.must('POST', PODS, pod(index)),
  'get a pod': (client, index) => client.must('GET', `${PODS}/shop-${index}`),
};

async function measure(clients: readonly Client[]): Promise<Figures[]> {
  const servers = clients.map((client) => ({ client, times: [] as number[], figures: {} as Figures }));
  for (const [name, send] of Object.entries(REQUESTS)) {
    for (let first = 0; first < COUNT; first += TURN)
      for (const { client, times } of servers)
        for (let index = first; index < first + TURN; index++) {
          const since = performance.now();
          await send(client, index);
          times.push((performance.now() - since) * 1000);
        }
    for (const { times, figures } of servers) {
      const { p50, p99 } = percentiles(times.splice(0));
      Object.assign(figures, { [`${name} at the median, µs`]: p50, [`${name} at 99%, µs`]: p99 });
    }
  }
  return servers.map(({ figures }) => figures);
}

export const waits = (options: RoundOptions): Promise<void> =>
  inRounds(options, async (subject) => subject.connect(await makeBenchAccount(subject.connect())), measure);
