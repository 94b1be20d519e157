// Makes requests about a few ConfigMaps, and keeps what was answered and when.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = '/api/v1/namespaces/default';
export const NAMES = [...'abcdefgh'];
const MAPS = `${ROOT}/configmaps`;
const PATIENCE_MS = 4000;

const now = () => Math.round(performance.now() * 1000);
const versionOf = ({ metadata }) => Number(metadata.resourceVersion);
const itemOf = (object) => ({ name: object.metadata.name, version: versionOf(object), value: object.data.value });

/** `undefined` if nobody can tell what happened. */
export async function ask(client, verb, path, ...rest) {
  const gaveUp = new AbortController();
  const answering = (async () => client[verb](`${path}${path.includes('?') ? '&' : '?'}timeout=3s`, ...rest))();
  const answer = await Promise.race([answering, sleep(PATIENCE_MS, undefined, gaveUp)]).catch(() => {});
  gaveUp.abort();
  return answer?.status < 500 && answer.status !== 429 && answer.body ? answer : undefined;
}

export class Recorder {
  /** For the checker of linearizability. */
  operations = [];
  /** Every version of an object that anyone was shown. */
  items = [];
  /** Each with the version that it claims, and the items of all its pages. */
  lists = [];
  /** Each is a list, and the events that followed it until a 410. */
  watches = [];
  /** Answers that are wrong by themselves. */
  problems = [];
  highest = 0;
  private readonly latest = new Map();
  private serial = 0;

  async get(client, name) {
    const call = now();
    const answer = await ask(client, 'get', `${MAPS}/${name}`);
    if (!answer) return;
    const value = answer.status === 200 ? this.saw(answer.body).value : '';
    this.operations.push({ verb: 'get', key: name, value, status: answer.status, call, return: now() });
  }

  /** Resolves to the version that it made, if it is known to have made one. */
  async write(client, verb, name) {
    const value = verb === 'delete' ? '' : `${this.serial++}`;
    const { version = 1, value: expected = 'none' } = this.latest.get(name) ?? {};
    const [path, data] = [`${MAPS}/${name}`, { value }];
    const request = {
      create: ['post', MAPS, { metadata: { name }, data }],
      update: ['put', path, { metadata: { name, resourceVersion: `${version}` }, data }],
      patch: ['patch', path, { data }],
      delete: ['delete', path],
    }[verb];
    const call = now();
    const answer = await ask(client, ...request);
    this.operations.push({ verb, key: name, value, expected, status: answer?.status ?? 0, call, return: now() });
    return answer?.status < 300 && verb !== 'delete' ? this.saw(answer.body).version : undefined;
  }

  /** `nextClient` is asked for each page. Resolves to the list, unless a page failed. */
  async list(nextClient, limit = 0) {
    const call = now();
    const list = { version: 0, items: [], pages: 0 };
    let answered = 0;
    for (let token = ''; token !== undefined; list.pages++) {
      const answer = await ask(await nextClient(), 'get', `${MAPS}?limit=${limit}&continue=${token}`);
      if (answer?.status !== 200) return void this.allowOnlyGone(answer?.body);
      answered ||= now();
      list.version ||= versionOf(answer.body);
      if (versionOf(answer.body) !== list.version) this.problems.push(`pages of ${list.version} have another version`);
      list.items.push(...answer.body.items.map((object) => this.saw(object)));
      token = answer.body.metadata.continue;
    }
    for (const key of NAMES) {
      const value = list.items.find(({ name }) => name === key)?.value ?? '';
      this.operations.push({ verb: 'get', key, value, status: value ? 200 : 404, call, return: answered });
    }
    this.highest = Math.max(this.highest, list.version);
    this.lists.push(list);
    return list;
  }

  watchFrom(list) {
    const watch = { ...list, events: [], reached: list.version, resumed: 0, isOver: false };
    this.watches.push(watch);
    return watch;
  }

  /** Goes on with `watch` for a second, or until `isEnough`. */
  async resume(client, watch, isEnough = () => false) {
    const opening = (async () => client.watch(`${MAPS}?timeoutSeconds=1&resourceVersion=${watch.reached}`))();
    const opened = await Promise.race([opening.catch(() => {}), sleep(PATIENCE_MS, undefined, { ref: false })]);
    if (opened?.status !== 200) return;
    const lines = createInterface({ input: opened.stream }).on('error', () => {});
    const before = watch.events.length;
    lines.on('line', (line) => {
      // The last line of a server that was killed may be cut short.
      if (!line.endsWith('}}')) return;
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') watch.isOver ||= this.allowOnlyGone(object);
      else {
        watch.reached = versionOf(object);
        watch.events.push({ type, ...(type === 'DELETED' ? itemOf(object) : this.saw(object)) });
      }
      if (isEnough()) opened.close();
    });
    const timer = setTimeout(() => opened.stream.destroy(), PATIENCE_MS);
    if (!opened.stream.closed || opened.stream.readableLength > 0) await once(opened.stream, 'close').catch(() => {});
    clearTimeout(timer);
    lines.removeAllListeners('line');
    if (before > 0 && watch.events.length > before) watch.resumed++;
  }

  /** Records `work` as an operation on every key: `save` for a snapshot of etcd, or `restore`. */
  async onAllKeys(verb, work) {
    const call = now();
    await work();
    for (const key of NAMES) this.operations.push({ verb, key, status: 200, call, return: now() });
  }

  private saw(object) {
    const item = itemOf(object);
    this.items.push(item);
    this.latest.set(item.name, item);
    this.highest = Math.max(this.highest, item.version);
    return item;
  }

  private allowOnlyGone(status) {
    if (status?.code < 500 && status.code !== 410) this.problems.push(`a read was refused: ${status.message}`);
    return status?.code === 410;
  }
}
