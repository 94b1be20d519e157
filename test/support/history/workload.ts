// Clients that write, read, list and watch, each through a server that it picks anew for every request.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomOf } from './random.ts';
import { ask, NAMES, ROOT } from './recorder.ts';

const QUOTA = 5;
const VERBS = ['create', 'create', 'update', 'update', 'patch', 'patch', 'delete'];
/** They are so small that the servers compete for each address and port. */
export const SMALL_RANGES = ['--service-cluster-ip-range=127.96.0.0/28', '--service-node-port-range=30000-30011'];

/** Runs until `disturb` has finished, and then until every watch has caught up. */
export async function runWorkload(servers, recorder, seed, disturb) {
  let isRunning = true;
  let lastVersion = Infinity;

  /** One that is connected, since a write that may not have been sent is much more work to check. */
  async function clientOf(random) {
    for (;;) {
      const client = random.pick(servers).client();
      if (client.session.connecting) await Promise.race([once(client.session, 'connect'), sleep(100)]).catch(() => {});
      if (!client.session.connecting && !client.session.destroyed) return client;
      await sleep(10);
    }
  }

  const repeat = (name, count, restMs, step) =>
    Array.from({ length: count }, async (_, index) => {
      const random = randomOf(seed, `${name} ${index}`);
      for (; isRunning; await sleep(random.below(restMs))) await step(await clientOf(random), random);
    });

  async function keepWatching(name) {
    const random = randomOf(seed, name);
    for (let watch = null; !watch || watch.reached < lastVersion; await sleep(random.pick([0, 0, 300]))) {
      if (watch && !watch.isOver)
        await recorder.resume(await clientOf(random), watch, () => watch.reached >= lastVersion);
      else {
        const list = await recorder.list(() => clientOf(random));
        watch = list && recorder.watchFrom(list);
      }
    }
  }

  async function allocate(client, random) {
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    await ask(client, 'post', `${ROOT}/services`, { metadata: { generateName: 's' }, spec });
    const services = (await ask(client, 'get', `${ROOT}/services`))?.body.items ?? [];
    const held = services.filter((service) => service.spec.type === 'NodePort');
    const taken = held.flatMap((service) => [service.spec.clusterIP, service.spec.ports[0].nodePort]);
    if (new Set(taken).size < taken.length) recorder.problems.push(`held twice: ${taken}`);
    if (held.length > 5) await ask(client, 'delete', `${ROOT}/services/${random.pick(held).metadata.name}`);
  }

  async function end() {
    await disturb().finally(() => (isRunning = false));
    await Promise.all(clients);
    const random = randomOf(seed, 'end');
    for (let verb = 0; !(lastVersion < Infinity); verb++)
      lastVersion = (await recorder.write(await clientOf(random), ['patch', 'create'][verb % 2], NAMES[0])) ?? Infinity;
  }

  const { must } = servers[0].client();
  const hard = { secrets: `${QUOTA}` };
  await must.post(`${ROOT}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard } });
  await must.patch(`${ROOT}/resourcequotas/q/status`, { status: { hard, used: { secrets: '0' } } });
  // kube-apiserver learns of a quota through an informer.
  const quotaKnown = sleep(500);
  const clients = [
    ...repeat('writer', 5, 20, (client, { pick }) => recorder.write(client, pick(VERBS), pick(NAMES))),
    ...repeat('reader', 3, 20, (client, { pick }) => recorder.get(client, pick(NAMES))),
    ...repeat('lister', 3, 40, (_, random) =>
      recorder.list(() => sleep(random.below(60)).then(() => clientOf(random)), random.below(4)),
    ),
    ...repeat('allocator', 2, 100, allocate),
    ...repeat('spender', 3, 600, async (client) => {
      await quotaKnown;
      await ask(client, 'post', `${ROOT}/secrets`, { metadata: { generateName: 'q' } });
    }),
  ];
  await Promise.all([end(), ...['one', 'two', 'three'].map(keepWatching)]);
  const { length } = (await servers[0].client().must.get(`${ROOT}/secrets`)).items;
  if (length > QUOTA) recorder.problems.push(`${length} Secrets under a quota of ${QUOTA}`);
}
