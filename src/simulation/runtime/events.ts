import type { Event, Namespace, ObjectReference } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { now } from '../../machinery/time.ts';
import { EVENT, type Kind } from '../kinds.ts';
import { isDeleted, referenceTo } from '../objects.ts';
import type { Gate } from './gate.ts';
import type { Loop } from './loop.ts';
import type { Mirror } from './mirror.ts';
import { contextOf } from './writer.ts';

const AT_ONCE = 64;
const MAX_WAITING = 4096;
const MAX_REMEMBERED = 4096;
/** As in client-go: so many from one component about one object, and then one in five minutes. */
const BURST = 25;
const REFILL_MS = 300_000;
const MAX_MESSAGE_LENGTH = 1024;

interface Report {
  readonly component: string;
  readonly about: ObjectReference;
  readonly type: string;
  readonly reason: string;
  readonly message: string;
}

/** What one component has said about one object. */
interface Series {
  /** When it could again say a whole burst. */
  refilledAt: number;
  /** The name of the Event for each reason and message. */
  readonly names: Map<string, string>;
}

export interface Recorder {
  normal(kind: Kind, about: KubeObject, reason: string, message: string): void;
  warning(kind: Kind, about: KubeObject, reason: string, message: string): void;
}

export interface EventParts {
  readonly env: Environment;
  readonly gate: Gate;
  readonly namespaces: Mirror<Namespace>;
  loop(what: string, sync: () => Promise<void>): Loop;
}

/** Writes Events, many in one commit and without admission, since there are several for every pod. */
export class Events {
  private readonly waiting: Report[] = [];
  private readonly series = new Map<string, Series>();
  private readonly loop: Loop;
  private lastStamp = 0n;

  constructor(private readonly parts: EventParts) {
    this.loop = parts.loop('record events', () => this.flush());
  }

  recorderFor(component: string): Recorder {
    const reporting =
      (type: string): Recorder['normal'] =>
      (kind, object, reason, message) => {
        if (this.waiting.length >= MAX_WAITING) return;
        this.waiting.push({
          component,
          about: referenceTo(kind, object),
          type,
          reason,
          message: message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(),
        });
        this.loop.add('');
      };
    return { normal: reporting('Normal'), warning: reporting('Warning') };
  }

  forget(): void {
    this.waiting.length = 0;
    this.series.clear();
  }

  private async flush(): Promise<void> {
    const { env, gate, namespaces } = this.parts;
    const view = env.views.of<Event>(EVENT.apiVersion, EVENT.resource);
    const named = this.waiting.splice(0, AT_ONCE).flatMap((report) => {
      const name = this.nameFor(report);
      return name ? [{ name, report }] : [];
    });
    if (this.waiting.length > 0) this.loop.add('');
    await env.client.transact(
      (transaction) => {
        const written = new Map<string, Event>();
        for (const { name, report } of named) {
          const namespace = report.about.namespace ?? 'default';
          const home = namespaces.get(namespace);
          if (!home || isDeleted(home)) continue;
          const earlier = written.get(name) ?? view.get(name, namespace);
          written.set(
            name,
            earlier
              ? { ...earlier, count: (earlier.count ?? 1) + 1, lastTimestamp: now() }
              : eventOf(report, name, namespace),
          );
        }
        for (const event of written.values()) transaction.put(view, event);
      },
      { dryRun: false, context: contextOf(gate) },
    );
  }

  /** Nothing for a report that is one too many. */
  private nameFor({ component, about, reason, message }: Report): string | undefined {
    const id = `${component} ${about.uid}`;
    const series = this.series.get(id) ?? { refilledAt: 0, names: new Map<string, string>() };
    const refilledAt = Math.max(series.refilledAt, Date.now()) + REFILL_MS;
    if (refilledAt > Date.now() + BURST * REFILL_MS) return undefined;
    series.refilledAt = refilledAt;
    if (this.series.size >= MAX_REMEMBERED) this.series.clear();
    if (series.names.size >= 2 * BURST) series.names.clear();
    this.series.set(id, series);

    // Nanoseconds, so that the order of names is that of time.
    const stamp = BigInt(Date.now()) * 1_000_000n;
    this.lastStamp = stamp > this.lastStamp ? stamp : this.lastStamp + 1n;
    const said = `${reason} ${message}`;
    const name =
      series.names.get(said) ?? `${about.name?.slice(0, 230).replace(/[.-]+$/, '')}.${this.lastStamp.toString(16)}`;
    series.names.set(said, name);
    return name;
  }
}

const eventOf = ({ component, about, type, reason, message }: Report, name: string, namespace: string): Event => ({
  metadata: { name, namespace },
  involvedObject: about,
  reason,
  message,
  source: { component },
  firstTimestamp: now(),
  lastTimestamp: now(),
  count: 1,
  type,
  eventTime: null,
  reportingComponent: component,
  reportingInstance: '',
});
