// Judges what a Recorder kept. Linearizability is left to porcupine, through the program in checker/.
import { execFile, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const cwd = fileURLToPath(new URL('checker', import.meta.url));

export const lacksChecker = !process.env.KEELSON_NO_SKIP && spawnSync('go', ['mod', 'download'], { cwd }).status !== 0;

async function checkLinearizable(operations) {
  const running = promisify(execFile)('go', ['run', '.'], { cwd, env: { ...process.env, CGO_ENABLED: '0' } });
  running.child.stdin.on('error', () => {}).end(JSON.stringify(operations));
  return JSON.parse((await running).stdout);
}

/** A version stands for one write, and a write has one version. */
function* checkVersions(items) {
  const [writes, versions] = [new Map(), new Map()];
  for (const { name, version, value } of items) {
    const write = `${name}=${value}`;
    if ((writes.get(version) ?? write) !== write) yield `version ${version} is ${writes.get(version)} and ${write}`;
    if ((versions.get(write) ?? version) !== version) yield `${write} was applied twice`;
    writes.set(version, write);
    versions.set(write, version);
  }
}

function* checkWatch({ version: from, items, events, reached }, changes, restoredAt) {
  const values = new Map(items.map(({ name, value }) => [name, value]));
  let last = from;
  for (const { type, name, version, value } of events) {
    if (version <= last) yield `a watch got ${version} after ${last}`;
    const fits = type === 'DELETED' ? values.get(name) === value : values.has(name) === (type === 'MODIFIED');
    if (!fits) yield `a watch got ${type} at ${version}, which does not follow from its earlier events`;
    if (type === 'DELETED') values.delete(name);
    else values.set(name, value);
    last = version;
  }
  if (from < restoredAt && reached > restoredAt) yield `a watch went on from ${from} across the restore`;
  const delivered = new Set(events.map(({ version }) => version));
  for (const version of changes)
    if (version > from && version <= reached && !delivered.has(version)) yield `a watch missed ${version}`;
}

/** What the watch says there was at `version`. */
function itemsAt({ items, events }, version) {
  const held = new Map(items.map((item) => [item.name, item]));
  for (const event of events) {
    if (event.version > version) break;
    if (event.type === 'DELETED') held.delete(event.name);
    else held.set(event.name, event);
  }
  return [...held.values()].sort((a, b) => a.name.localeCompare(b.name));
}

const show = (items) => items.map(({ name, version }) => `${name}@${version}`).join();

/** `restoredAt` is above every version from before a restore, and below every later one. */
export async function check({ operations, items, lists, watches, problems }, restoredAt = Infinity) {
  const changes = new Set([...items, ...watches.flatMap(({ events }) => events)].map(({ version }) => version));
  const found = [...problems, ...(await checkLinearizable(operations)), ...checkVersions(items)];
  for (const watch of watches) found.push(...checkWatch(watch, changes, restoredAt));
  let pagedLists = 0;
  for (const list of lists) {
    const watch = watches.find(({ version, reached }) => version <= list.version && list.version <= reached);
    if (!watch) continue;
    if (list.pages > 1) pagedLists++;
    const [listed, watched] = [show(list.items), show(itemsAt(watch, list.version))];
    if (listed !== watched) found.push(`the list at ${list.version} is no snapshot: it has ${listed}, not ${watched}`);
  }
  const counts = {
    writes: operations.filter(({ verb, status }) => verb !== 'get' && status > 0).length,
    reads: operations.filter(({ verb }) => verb === 'get').length,
    pagedLists,
    events: watches.reduce((sum, { events }) => sum + events.length, 0),
    resumed: watches.reduce((sum, { resumed }) => sum + resumed, 0),
  };
  return { problems: [...new Set(found)], counts };
}
