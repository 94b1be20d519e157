// Two servers and a three-member etcd, with a link that can be cut on every way between them, and the faults they meet.
import { setTimeout as sleep } from 'node:timers/promises';
import { compact } from '../../../src/storage/etcd/protocol.ts';
import { soon, startEtcd, startProxy } from '../etcd.ts';
import { serverProcess } from '../server-process.ts';
import { severedLink } from '../severed-link.ts';
import { randomOf } from './random.ts';

/** Longer than a server waits for a member. */
const LONG_MS = 3300;

/** With `hasProxy`, the last server goes through etcd's gRPC proxy. */
export async function startCluster(programs, flags, hasProxy) {
  const peerLinks = [];
  async function route(url, index) {
    peerLinks[index] = await severedLink(url);
    return peerLinks[index].url;
  }
  const etcd = await startEtcd({ size: 3, route });
  async function startServer(program, index) {
    const urls = [...etcd.urls.slice(index), ...etcd.urls.slice(0, index)];
    const isProxied = hasProxy && index === programs.length - 1;
    const links = await Promise.all((isProxied ? (await startProxy(etcd)).urls : urls).map(severedLink));
    const own = [`--etcd-servers=${links.map(({ url }) => url)}`, `--advertise-address=192.0.2.${index + 1}`];
    return { ...(await serverProcess(program, [...own, ...flags])), links };
  }
  return { etcd, peerLinks, servers: await Promise.all(programs.map(startServer)) };
}

/**
 * Every kind of fault once, in an order that the seed chooses. Those of etcd and those of the servers overlap. Resolves
 * to a version between those before the restore and those after it.
 */
export async function disturb({ etcd, peerLinks, servers }, recorder, seed, { restores }) {
  let restoredAt = Infinity;
  let turn = Promise.resolve();
  /** A server that starts during a restore cannot know which revisions its clients hold. */
  const alone = (work) => (turn = turn.then(work));

  async function lasting(ms, begin, end) {
    await begin();
    await sleep(ms);
    await end();
  }
  const mend = (links) => () => links.map((link) => link.mend());

  async function restore({ pick }) {
    // A member's snapshot has all that it has applied, which a read through it brings up to date.
    await recorder.onAllKeys('save', () => etcd.ctl('get', 'any').then(etcd.save));
    await sleep(400);
    await alone(async () => {
      const flags = pick([[], [], ['--bump-revision=100000', '--mark-compacted']]);
      await recorder.onAllKeys('restore', async () => {
        await Promise.all(etcd.members.map(({ kill }) => kill()));
        restoredAt = recorder.highest + 500;
        await etcd.restore(...flags);
      });
      await Promise.all(servers.map(({ ready }) => ready()));
    });
  }

  const ofEtcd = [
    (_, member, ms) => lasting(ms, etcd.members[member].kill, etcd.members[member].start),
    ({ below }, member, ms) =>
      lasting(below(5) ? ms : LONG_MS, etcd.members[member].pause, etcd.members[member].resume),
    // A member names itself in each request to a peer.
    (_, member, ms) =>
      lasting(
        ms + 400,
        () => peerLinks.map((link, at) => link.sever(at === member ? '' : etcd.peers[member])),
        mend(peerLinks),
      ),
    ...Array(2).fill(async ({ pick }) => {
      const revision = Math.max((await etcd.revision()) - pick([0, 3, 30]), 1);
      await etcd.client.read(compact(revision), soon()).catch((error) => {
        if (!error.message.includes('compacted')) throw error;
      });
    }),
    ...(restores ? [restore] : []),
  ];
  const ofServers = [
    (_, server) => alone(() => lasting(0, server.kill, () => server.ready(server.start()))),
    (_, server, ms) => lasting(ms, server.pause, server.resume),
    (_, { links }, ms) => lasting(ms, () => links.map((link) => link.sever()), mend(links)),
    (_, { links }, ms) => lasting(ms, () => links.map((link) => link.stall()), mend(links)),
    (_, { links }, ms) =>
      lasting(
        ms,
        () => links.map((link) => link.delay(30)),
        () => links.map((link) => link.delay(0)),
      ),
  ];

  async function inflict(name, faults, victims) {
    const random = randomOf(seed, name);
    for (const fault of random.shuffled(faults)) {
      await sleep(200 + random.below(400));
      await fault(random, random.pick(victims), 300 + random.below(600));
    }
  }
  await Promise.all([inflict('etcd', ofEtcd, [0, 1, 2]), inflict('servers', ofServers, servers)]);
  await sleep(500);
  return restoredAt;
}
