// What a test has decided is to happen to pods.
import type { Container, Pod } from '#catalog/types/core.v1.ts';
import { getOwn } from '../../machinery/json/value.ts';
import { nameOf, uidOf } from '../objects.ts';

export type Outcome = 'Ready' | 'NeverReady' | 'ImagePullBackOff' | 'CrashLoopBackOff' | 'OOMKilled' | 'Exit';

/** `PodScript` in the test kit's types describes the fields. */
export interface Script {
  readonly image?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly name?: string;
  readonly namespace?: string;
  readonly container?: string;
  readonly times?: number;
  readonly outcome?: Outcome;
  readonly exitCode?: number;
  readonly afterMs?: number;
  readonly stopAfterMs?: number;
  readonly logs?: string;
}

export interface ActiveScript {
  /** How many pods it has taken. */
  readonly hits: number;
  remove(): void;
}

interface Entry {
  readonly script: Script;
  /** The uids of the pods that it has taken, and that still exist. */
  readonly pods: Set<string>;
  hits: number;
  onHit?(): void;
}

/** `*` in `pattern` stands for any text. No pattern matches everything. */
function fits(pattern: string | undefined, text = ''): boolean {
  if (pattern === undefined || pattern === text) return true;
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined || !text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** A script that names neither a container nor an image is not about init containers. */
const selects = (script: Script, pod: Pod, container: Container, isInit: boolean): boolean =>
  (!isInit || (script.container ?? script.image) !== undefined) &&
  fits(script.image, container.image) &&
  fits(script.container, container.name) &&
  fits(script.name, nameOf(pod)) &&
  fits(script.namespace, pod.metadata.namespace) &&
  Object.entries(script.labels ?? {}).every(([key, value]) => getOwn(pod.metadata.labels, key) === value);

export class Scripts {
  private entries: Entry[] = [];
  /** By a pod's uid and a container's name. What was printed stays when its script is gone. */
  private readonly printed = new Map<string, Map<string, string>>();
  private readonly listeners: (() => void)[] = [];

  add(script: Script, onHit?: () => void): ActiveScript {
    const entry: Entry = { script, pods: new Set(), hits: 0, onHit };
    this.set([entry, ...this.entries]);
    return {
      get hits() {
        return entry.hits;
      },
      remove: () => this.set(this.entries.filter((each) => each !== entry)),
    };
  }

  clear(): void {
    this.set([]);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** The newest that is about this container, and has not yet taken all the other pods that it may. */
  take(pod: Pod, container: Container, isInit: boolean): Script {
    const uid = uidOf(pod);
    const entry = this.entries.find(
      ({ script, pods, hits }) =>
        (pods.has(uid) || hits < (script.times ?? Infinity)) && selects(script, pod, container, isInit),
    );
    if (entry && entry.pods.size < entry.pods.add(uid).size) {
      entry.hits++;
      entry.onHit?.();
    }
    const { logs } = entry?.script ?? {};
    if (logs !== undefined) this.printed.set(uid, (this.printed.get(uid) ?? new Map()).set(container.name, logs));
    return entry?.script ?? {};
  }

  /** The same, without counting a hit. */
  peek(pod: Pod, container: Container, isInit: boolean): Script {
    return (
      this.entries.find(
        ({ script, pods }) => (pods.has(uidOf(pod)) || !script.times) && selects(script, pod, container, isInit),
      )?.script ?? {}
    );
  }

  logsOf(pod: Pod, container: Container, isInit: boolean): string {
    return this.printed.get(uidOf(pod))?.get(container.name) ?? this.peek(pod, container, isInit).logs ?? '';
  }

  forget(pod: Pod): void {
    this.printed.delete(uidOf(pod));
    for (const { pods } of this.entries) pods.delete(uidOf(pod));
  }

  private set(entries: Entry[]): void {
    this.entries = entries;
    for (const listener of this.listeners) listener();
  }
}
