import { hostname } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import type { Lease } from '#catalog/types/coordination.v1.ts';
import { identityOf } from '../controllers/identity-lease.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import { OwnContext } from '../registry/own-context.ts';
import { splitKey } from '../registry/repository.ts';
import { untilCommitted } from '../registry/transaction.ts';
import type { Collection } from '../storage/collection.ts';
import type { Entry } from '../storage/entry.ts';
import type { Mutation, Store } from '../storage/store.ts';
import type { Snapshot } from './api.ts';
import { objectIn, restoredEntry } from './restored-entry.ts';
import { TEST_GROUP } from './test-api/group.ts';

const DEFINITIONS = 'apiextensions.k8s.io/customresourcedefinitions';
/** Other objects live in these, so they are made first and deleted last. */
const CONTAINERS = ['namespaces', DEFINITIONS];

const MAX_COMMITS = 3;

interface Image {
  readonly takenAt: number;
  readonly collections: ReadonlyMap<Collection, ReadonlyMap<string, Entry>>;
}

/** Whether one can follow the other as an update. */
function isSameObject({ name }: Collection, a: Entry, b: Entry): boolean {
  const [one, other] = [a, b].map(({ bytes }) => objectIn<KubeObject & { spec?: unknown }>(bytes));
  if (one?.metadata.uid !== other?.metadata.uid) return false;
  // A schema is known by its uid and generation, and two branches of history can give those to different ones.
  return (
    name !== DEFINITIONS || one?.metadata.generation !== other?.metadata.generation || deepEqual(one?.spec, other?.spec)
  );
}

/** Whether its holder has renewed it in time. A leader whose Lease is turned back or deleted stops, or ends its process. */
function isHeld({ bytes }: Entry): boolean {
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = objectIn<Lease>(bytes).spec ?? {};
  return Boolean(holderIdentity) && Date.parse(renewTime) + leaseDurationSeconds * 1000 > Date.now();
}

/** Entries never change, so a snapshot only keeps hold of them. */
export class Snapshots {
  private readonly images = new WeakMap<Snapshot, Image>();
  /** For an entry that a restore wrote, the one that it is a copy of. */
  private readonly originals = new WeakMap<Entry, Entry>();
  private readonly ownLease = `kube-system/${identityOf(hostname())}`;

  constructor(private readonly store: Store) {}

  take(): Snapshot {
    if (this.store.isShared) throw new Error('a server on etcd cannot take snapshots, since others may write there');
    const snapshot = Object.freeze({ resourceVersion: String(this.store.revision) });
    const collections = new Map([...this.store.collections()].map((each) => [each, this.entriesOf(each)]));
    this.images.set(snapshot, { takenAt: Date.now(), collections });
    return snapshot;
  }

  /** Throws for anything but one of its own. */
  imageOf(snapshot: Snapshot): Image {
    const image = this.images.get(snapshot);
    if (!image) throw new TypeError('restore takes a snapshot of the same server, once it has been awaited');
    return image;
  }

  /** One commit, so that neither a client nor housekeeping ever sees a state between the two. */
  async restore(snapshot: Snapshot): Promise<void> {
    const image = this.imageOf(snapshot);
    // A write that was already on its way to the store lands first, unseen, and takes a second commit to undo.
    for (let tries = 0; tries < MAX_COMMITS; tries++) if (await this.commit(image)) return;
  }

  /** Resolves to whether nothing else was written between reading the store and changing it. */
  private async commit(image: Image): Promise<boolean> {
    const context = new OwnContext();
    await setImmediate();
    let seen = 0;
    const changes = await untilCommitted(context, () => {
      seen = this.store.revision;
      return this.store.commit(this.mutationsTo(image), context.deadline);
    });
    for (const { collection, key, current } of changes) {
      const saved = current && image.collections.get(this.store.collection(collection))?.get(key);
      if (saved) this.originals.set(current, this.originalOf(saved));
    }
    return (changes[0]?.revision ?? seen + 1) === seen + 1;
  }

  private mutationsTo({ takenAt, collections }: Image): Mutation[] {
    const ageMs = Date.now() - takenAt;
    const namespaces = collections.get(this.store.collection('namespaces'));
    const [deletions, writes]: [Mutation[], Mutation[]] = [[], []];
    for (const collection of this.store.collections()) {
      const saved = collections.get(collection);
      const isKept = (entry: Entry | undefined): boolean =>
        collection.name === 'leases' &&
        entry !== undefined &&
        isHeld(entry) &&
        (namespaces?.has(splitKey(entry.key).namespace) ?? false);
      for (const [key, expected] of this.entriesOf(collection))
        if (!saved?.has(key) && !isKept(expected)) deletions.push({ collection, key, expected, action: 'delete' });
      for (const [key, entry] of saved ?? []) {
        const expected = collection.get(key);
        if (isKept(expected)) continue;
        if (expected && this.originalOf(expected) === this.originalOf(entry)) continue;
        const recreates = expected && !isSameObject(collection, expected, entry);
        if (recreates) deletions.push({ collection, key, expected, action: 'delete' });
        const action = restoredEntry(entry, ageMs);
        writes.push({ collection, key, expected: recreates ? undefined : expected, action, recreates });
      }
    }
    const depth = ({ collection }: Mutation): number => (CONTAINERS.includes(collection.name) ? 0 : 1);
    return [...deletions.sort((a, b) => depth(b) - depth(a)), ...writes.sort((a, b) => depth(a) - depth(b))];
  }

  private originalOf(entry: Entry): Entry {
    return this.originals.get(entry) ?? entry;
  }

  /** Without the leases that say that this server is alive, which are not the test's to turn back, and without the kit's own objects. */
  private entriesOf(collection: Collection): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    if (collection.size > 0 && collection.name !== 'masterleases' && !collection.name.startsWith(`${TEST_GROUP}/`))
      collection.scan({ from: '' }, Infinity, (entry) => entries.set(entry.key, entry).size > 0);
    if (collection.name === 'leases') entries.delete(this.ownLease);
    return entries;
  }
}
