// Load on several servers at once, which remembers what each was told and checks it against everything else.
import { setTimeout as sleep } from 'node:timers/promises';

const ROOT = '/api/v1/namespaces/default';
const PATIENCE_MS = 4000;
const QUOTA = 5;

const versionOf = (object) => Number(object.metadata.resourceVersion);

export class History {
  violations = [];
  counts = { acknowledged: 0, unknown: 0, events: 0, resumed: 0 };
  isRunning = true;
  /** Every change of a ConfigMap that anyone was shown, by its version. */
  changes = new Map();
  highest = 0;
  turn = 0;

  constructor(servers) {
    this.servers = servers;
  }

  require(holds, what) {
    if (!holds) this.violations.push(what);
  }

  nextClient() {
    return this.servers[this.turn++ % this.servers.length].client();
  }

  /** Through the next server. `undefined` if nobody can tell what happened. */
  async send(verb, path, ...rest) {
    const answering = (async () => this.nextClient()[verb](`${ROOT}/${path}?timeout=3s`, ...rest))();
    const answer = await Promise.race([answering.catch(() => {}), sleep(PATIENCE_MS)]);
    const isKnown = answer?.status < 500 && answer.status !== 429 && answer.body;
    if (verb !== 'get') this.counts[isKnown ? 'acknowledged' : 'unknown']++;
    if (!isKnown) await sleep(20);
    return isKnown ? answer : undefined;
  }

  async read(path) {
    for (;;) {
      const answer = await this.send('get', path);
      if (answer?.status === 200) return answer.body;
    }
  }

  saw(object) {
    const change = JSON.stringify([object.metadata.name, object.data]);
    const earlier = this.changes.get(versionOf(object)) ?? change;
    this.require(earlier === change, `version ${versionOf(object)} was ${earlier}, and is now ${change}`);
    this.changes.set(versionOf(object), change);
    this.highest = Math.max(this.highest, versionOf(object));
  }

  async write(verb, name, ...rest) {
    const before = this.highest;
    const answer = await this.send(verb, `configmaps/${name}`, ...rest);
    if (answer?.status !== 200) return answer;
    this.require(versionOf(answer.body) > before, `a write got ${versionOf(answer.body)} after ${before} was seen`);
    this.saw(answer.body);
    return answer;
  }

  /** One writer counts up. No read may be behind what was acknowledged, or read, before it was sent. */
  async readsFollowWrites(name) {
    let known = 0;
    const check = async () => {
      const least = known;
      const object = await this.read(`configmaps/${name}`);
      this.saw(object);
      this.require(Number(object.data.n) >= least, `${name} was read at ${object.data.n} after ${least}`);
      known = Math.max(known, Number(object.data.n));
      return object;
    };
    while (this.isRunning) {
      const object = await check();
      const n = Number(object.data.n) + 1;
      if ((await this.write('put', name, { ...object, data: { n: `${n}` } }))?.status === 200) known = n;
    }
    await check();
  }

  async counterAddsUp(name) {
    let [certain, possible] = [0, 0];
    await this.together(3, async () => {
      const object = await this.read(`configmaps/${name}`);
      const answer = await this.write('put', name, { ...object, data: { n: `${Number(object.data.n) + 1}` } });
      if (answer?.status === 200) certain++;
      if (!answer) possible++;
    });
    const n = Number((await this.read(`configmaps/${name}`)).data.n);
    this.require(n >= certain && n <= certain + possible, `${n} after ${certain} increments and ${possible} in doubt`);
  }

  async patchesApplyOnce(name) {
    const acknowledged = [];
    let serial = 0;
    await this.together(2, async () => {
      const value = `example.com/${serial++}`;
      const answer = await this.write('patch', name, [{ op: 'add', path: '/metadata/finalizers/-', value }], 'json');
      if (answer?.status === 200) acknowledged.push(value);
      await sleep(50);
    });
    const { finalizers } = (await this.read(`configmaps/${name}`)).metadata;
    this.require(new Set(finalizers).size === finalizers.length, 'a patch was applied twice');
    this.require(
      acknowledged.every((value) => finalizers.includes(value)),
      'a patch was undone',
    );
  }

  /** The ranges are so small that the servers compete for each address and port. */
  async allocationsAreUnique() {
    let serial = 0;
    await this.together(3, async () => {
      await this.send('post', 'services', {
        metadata: { name: `s${serial++}` },
        spec: { type: 'NodePort', ports: [{ port: 80 }] },
      });
      const held = (await this.read('services')).items.filter(({ spec }) => spec.type === 'NodePort');
      const taken = held.flatMap(({ spec }) => [spec.clusterIP, spec.ports[0].nodePort]);
      this.require(new Set(taken).size === taken.length, `held twice: ${taken}`);
      if (held.length > 5) await this.send('delete', `services/${held[serial % held.length].metadata.name}`);
    });
  }

  async quotaHolds() {
    await this.together(3, async () => {
      await this.send('post', 'secrets', { metadata: { generateName: 'q' } });
      await sleep(300);
    });
    const { length } = (await this.read('secrets')).items;
    this.require(length > 0 && length <= QUOTA, `${length} Secrets under a quota of ${QUOTA}`);
  }

  /** Moves from server to server. Between two 410s it must get every change, once and in order. */
  async watchMissesNothing() {
    const spans = [];
    let span = null;
    while (this.isRunning) {
      span ??= spans[spans.push([versionOf(await this.read('configmaps'))]) - 1];
      const opening = (async () =>
        this.nextClient().watch(`${ROOT}/configmaps?timeoutSeconds=1&resourceVersion=${span.at(-1)}`))();
      const taking = opening.then((watch) => watch.status === 200 && watch.take()).catch(() => {});
      const events = (await Promise.race([taking, sleep(PATIENCE_MS)])) || (await sleep(50)) || [];
      if (events.length > 0 && events[0].type !== 'ERROR') this.counts.resumed++;
      for (const { type, object } of events) {
        if (type === 'ERROR') {
          span = null;
          break;
        }
        this.require(versionOf(object) > span.at(-1), `an event at ${versionOf(object)} after ${span.at(-1)}`);
        this.saw(object);
        span.push(versionOf(object));
        this.counts.events++;
      }
    }
    for (const versions of spans) {
      const delivered = new Set(versions);
      const missed = [...this.changes.keys()].filter(
        (at) => at > versions[0] && at < versions.at(-1) && !delivered.has(at),
      );
      this.require(missed.length === 0, `a watch missed ${missed}`);
    }
  }

  together(count, step) {
    return Promise.all(
      Array.from({ length: count }, async () => {
        while (this.isRunning) await step();
      }),
    );
  }

  /** Runs every workload until `disturb` has finished. */
  async run(disturb) {
    const { must } = this.nextClient();
    for (const name of ['a', 'b', 'counter', 'patched'])
      await must.post(`${ROOT}/configmaps`, {
        metadata: { name, finalizers: ['example.com/first'] },
        data: { n: '0' },
      });
    const hard = { secrets: `${QUOTA}` };
    await must.post(`${ROOT}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard } });
    await must.patch(`${ROOT}/resourcequotas/q/status`, { status: { hard, used: { secrets: '0' } } });
    // kube-apiserver learns of a quota through an informer.
    await sleep(500);
    await Promise.all([
      ...['a', 'b'].map((name) => this.readsFollowWrites(name)),
      this.counterAddsUp('counter'),
      this.patchesApplyOnce('patched'),
      this.allocationsAreUnique(),
      this.quotaHolds(),
      this.watchMissesNothing(),
      this.watchMissesNothing(),
      disturb().finally(() => (this.isRunning = false)),
    ]);
  }
}
