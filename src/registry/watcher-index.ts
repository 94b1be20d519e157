import { expired } from '../machinery/errors/status-error.ts';
import type { Change, Entry } from '../storage/entry.ts';
import { type Repository, splitKey } from './repository.ts';
import { attributeOf, LABEL_PREFIX, NAME, type Selection } from './selection.ts';

/** `entry` is the object as it was last selected: for `DELETED`, one from before `revision`. */
export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly entry: Entry;
  readonly revision: number;
  /** Absent for what a watch begins with. */
  readonly change: Change | undefined;
  /** What it has been sent as, so that it is encoded once for all who get it. */
  encodings: Map<string, Buffer> | undefined;
  /** The last write that began with it. The next watcher usually has the same to send. */
  joined: { readonly pieces: readonly Buffer[]; readonly bytes: Buffer } | undefined;
}

export interface Watcher {
  readonly selection: Selection;
  deliver(event: WatchEvent): void;
  /** The resource is no longer served as it was. */
  end(): void;
  /** It would miss events, and must tell its client. */
  fail(error: unknown): void;
}

type EventsByType = Partial<Record<WatchEvent['type'], WatchEvent>>;

/** What a change is to someone who sees only a selection. Watchers share the events in `made`, and so their encodings. */
export function eventOf(change: Change, selection: Selection, made: EventsByType = {}): WatchEvent | undefined {
  const { previous, current, revision } = change;
  const was = previous && selection.matches(previous) ? previous : undefined;
  const is = current && selection.matches(current) ? current : undefined;
  const entry = is ?? was;
  if (!entry) return undefined;
  const type = is ? (was ? 'MODIFIED' : 'ADDED') : 'DELETED';
  made[type] ??= { type, entry, revision, change, encodings: undefined, joined: undefined };
  return made[type];
}

/** Where many watch, they are mostly copies of one program, so each selection's verdict is kept for the next. */
function deliverTo(watchers: ReadonlySet<Watcher>, change: Change, made: EventsByType): void {
  let judged: string | undefined;
  let event: WatchEvent | undefined;
  for (const watcher of watchers) {
    const { selection } = watcher;
    if (selection.signature !== judged) {
      judged = selection.signature;
      event = eventOf(change, selection, made);
    }
    if (event) watcher.deliver(event);
  }
}

const EVERYTHING = { attribute: '', value: '' };

/** Past this many attributes, it is quicker to go through an object's own. */
const FEW_ATTRIBUTES = 16;

type ByAttribute = Map<string, Map<string, Set<Watcher>>>;

/** A resource's watchers, by their namespace and an attribute that they select, so that a change costs by those who may want it. */
export class WatcherIndex {
  private readonly byNamespace = new Map<string, ByAttribute>();
  private unsubscribe: (() => void) | undefined;

  constructor(private readonly repository: Repository) {}

  /** Returns the function that removes it. */
  add(watcher: Watcher): () => void {
    const { within, pin: { attribute, value } = EVERYTHING } = watcher.selection;
    const byAttribute: ByAttribute = this.byNamespace.get(within) ?? new Map();
    const byValue = byAttribute.get(attribute) ?? new Map<string, Set<Watcher>>();
    const watchers = byValue.get(value) ?? new Set();
    this.byNamespace.set(within, byAttribute.set(attribute, byValue.set(value, watchers.add(watcher))));
    this.unsubscribe ??= this.repository.collection.subscribe(this.onChange, this.onGap);
    return () => {
      if (!watchers.delete(watcher) || watchers.size > 0) return;
      byValue.delete(value);
      if (byValue.size === 0) byAttribute.delete(attribute);
      if (byAttribute.size === 0) this.byNamespace.delete(within);
      if (this.byNamespace.size > 0) return;
      this.unsubscribe?.();
      this.unsubscribe = undefined;
    };
  }

  endAll(): void {
    for (const watcher of this.all()) watcher.end();
  }

  private all(): Watcher[] {
    return [...this.byNamespace.values()]
      .flatMap((byAttribute) => [...byAttribute.values()])
      .flatMap((byValue) => [...byValue.values()])
      .flatMap((watchers) => [...watchers]);
  }

  private readonly onGap = (): void => {
    this.unsubscribe = undefined;
    const error = expired(
      `too old resource version: the history starts again at ${this.repository.collection.window.floor}`,
    );
    for (const watcher of this.all()) watcher.fail(error);
  };

  private readonly onChange = (change: Change): void => {
    const made: EventsByType = {};
    const { namespace } = splitKey(change.key);
    const [everywhere, within] = [this.byNamespace.get(''), namespace && this.byNamespace.get(namespace)];
    try {
      if (everywhere) this.dispatch(everywhere, change, made);
      if (within) this.dispatch(within, change, made);
    } catch (error) {
      // Nobody can tell who selects an object that cannot be read.
      for (const watcher of this.all()) watcher.fail(error);
    }
  };

  private attributesOf({ previous, current }: Change): Set<string> {
    const { repository } = this;
    const labels = [previous, current].flatMap((entry) => Object.keys((entry && repository.labelsOf(entry)) ?? {}));
    return new Set([EVERYTHING.attribute, NAME, ...repository.fieldNames, ...labels.map((key) => LABEL_PREFIX + key)]);
  }

  private dispatch(byAttribute: ByAttribute, change: Change, made: EventsByType): void {
    for (const attribute of byAttribute.size > FEW_ATTRIBUTES ? this.attributesOf(change) : byAttribute.keys()) {
      const byValue = byAttribute.get(attribute);
      if (!byValue) continue;
      const read = (entry: Entry | undefined): string | undefined =>
        entry && attribute && attributeOf(this.repository, entry, attribute);
      const [before, after] = [read(change.previous), read(change.current)];
      for (const value of before === after ? [after] : [before, after]) {
        const watchers = value !== undefined && byValue.get(value);
        if (watchers) deliverTo(watchers, change, made);
      }
    }
  }
}
