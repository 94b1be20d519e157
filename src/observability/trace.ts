import { performance } from 'node:perf_hooks';
import type { Timeline } from '../contracts/timeline.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { formatDuration } from '../machinery/time.ts';
import type { Verbatim } from './log.ts';

/** Shorter steps are not kept, so a quick request allocates nothing for them. */
const NOTABLE_MS = 10;
const MAX_STEPS = 50;

/** As Go prints a duration. */
export const formatMs = (milliseconds: number): string => formatDuration(BigInt(Math.round(milliseconds * 1e6)));

/** Is told of every step, however short. Times are on the clock of `performance.now()`. */
export interface TraceObserver {
  reached(step: string, at: number): void;
  waited(step: string, since: number, at: number): void;
  finished(at: number): void;
}

export class Trace implements Timeline {
  /** On the clock of `performance.now()`. */
  readonly startedAt: number = performance.now();
  /** Spent in queues and webhooks. Waits that overlap count once. */
  waitedMs = 0;
  isTimedOut = false;
  headers: Timeline['headers'];
  observer: TraceObserver | undefined;
  private awaited: string | undefined;
  private lastAt = this.startedAt;
  private steps: { name: string; from: number; to: number }[] | undefined;

  reached(step: string): void {
    this.end(step, this.lastAt);
    this.observer?.reached(step, this.lastAt);
  }

  waitsFor(step: string): void {
    this.reached('About to call a webhook');
    this.awaited = step;
  }

  waited(step: string, since: number): void {
    if (this.awaited === step) this.awaited = undefined;
    const uncounted = Math.max(since, this.lastAt);
    this.end(step, since);
    this.waitedMs += this.lastAt - uncounted;
    this.observer?.waited(step, since, this.lastAt);
  }

  /** The time of the steps that were kept and have such a name. Steps that overlap count once. */
  spentIn(names: RegExp): number {
    let [spent, counted] = [0, 0];
    const steps = (this.steps ?? []).filter(({ name }) => names.test(name));
    for (const { from, to } of steps.sort((left, right) => left.from - right.from)) {
      spent += Math.max(to - Math.max(from, counted), 0);
      counted = Math.max(counted, to);
    }
    return spent;
  }

  /** Ends the last step, and gives the time that the whole took. */
  finish(): number {
    if (!this.isTimedOut) this.reached('Writing http response done');
    else this.reached(this.awaited ? `Timed out: ${this.awaited}` : 'Timed out');
    this.observer?.finished(this.lastAt);
    return this.lastAt - this.startedAt;
  }

  /** In the format of k8s.io/utils/trace, with times in UTC. */
  format(name: string, fields: Readonly<Record<string, string>>): Verbatim {
    const prefix = `Trace[${Math.floor(Math.random() * 2 ** 31)}]: `;
    const offset = Date.now() - performance.now();
    const clock = (at: number): string => new Date(offset + at).toISOString().slice(11, -1);
    const day = new Date(offset + this.startedAt).toUTCString().slice(5, 16).replaceAll(' ', '-');
    const pairs = Object.entries(fields).map(([key, value]) => `${key}:${quote(value).slice(1, -1)}`);
    const total = this.lastAt - this.startedAt;
    const lines = [
      `${quote(name)} ${pairs.join(',')} (${day} ${clock(this.startedAt)}) (total time: ${Math.floor(total)}ms):`,
      ...(this.steps ?? []).map(({ name, from, to }) => `---${quote(name)} ${Math.floor(to - from)}ms (${clock(to)})`),
      `[${formatMs(total)}] [${formatMs(total)}] END`,
    ];
    return { verbatim: lines.map((line) => prefix + line).join('\n') };
  }

  private end(name: string, from: number): void {
    this.lastAt = performance.now();
    if (this.lastAt - from < NOTABLE_MS) return;
    this.steps ??= [];
    if (this.steps.length < MAX_STEPS) this.steps.push({ name, from, to: this.lastAt });
  }
}
