import type { Resource } from '../../registry/resource.ts';
import type { Entry } from '../../storage/entry.ts';
import { paceOf } from '../../turns/pace.ts';
import { entriesIn, type Inventory } from './inventory.ts';
import { idOf } from './owner-graph.ts';

const pace = paceOf('housekeeping');

export interface Place {
  readonly collection: string;
  readonly key: string;
}

export interface Counting<Note> {
  /** What matters of an object, or `undefined` if it does not count. */
  note(resource: Resource, entry: Entry): Note | undefined;
  /** An object's note has changed. */
  count(place: Place, before: Note | undefined, after: Note | undefined): void;
}

/** Keeps totals over a namespace's objects up to date, at a cost by the objects that have changed. */
export class Tally<Note> {
  private readonly notes = new Map<string, Note>();
  private readonly changed = new Map<string, Place>();

  constructor(
    private readonly inventory: Inventory,
    private readonly counting: Counting<Note>,
  ) {}

  markAll(resources: Iterable<Resource>, namespace: string): void {
    for (const resource of resources) {
      const collection = resource.repository.collection.name;
      for (const { key } of entriesIn(resource, namespace)) this.mark({ collection, key });
    }
  }

  mark({ collection, key }: Place): void {
    const place = { collection, key };
    this.changed.set(idOf(place), place);
  }

  /** The totals are true until the caller next waits. */
  async catchUp(): Promise<void> {
    for (const [id, place] of this.changed) {
      this.recount(id, place);
      if (!pace.hasTime()) await pace.nextTurn();
    }
  }

  /** For the few that have changed since `catchUp`. */
  catchUpNow(): void {
    for (const [id, place] of this.changed) this.recount(id, place);
  }

  private recount(id: string, place: Place): void {
    const resource = this.inventory.resources.get(place.collection);
    const entry = resource?.repository.collection.get(place.key);
    const [before, after] = [this.notes.get(id), resource && entry && this.counting.note(resource, entry)];
    this.changed.delete(id);
    if (after === undefined) this.notes.delete(id);
    else this.notes.set(id, after);
    this.counting.count(place, before, after);
  }
}
