import { performance } from 'node:perf_hooks';
import { nodeEventLoop, Share, type TimeAccount, Turns } from './turns.ts';

/** All the servers of a process share its thread, and so this. */
export const thread: Turns = new Turns(nodeEventLoop);

const BYTES_PER_MS = 448 << 10;

/** How long work lets others have the thread. Its time counts against its flow, and against that flow's share. */
export class Pace implements TimeAccount {
  constructor(
    readonly share: Share,
    readonly flow: string,
  ) {}

  /** Whether the work may take another step now. */
  hasTime(): boolean {
    return thread.hasTime(performance.now(), this);
  }

  /** Awaited before a step that is known to be long, or once there is no time. */
  nextTurn(): Promise<unknown> {
    return thread.wait(this);
  }

  /** Bytes are quickly written, but encrypting and sending them comes after the turn. */
  sends(bytes: number): void {
    thread.spend(bytes / BYTES_PER_MS);
  }

  /** Awaited between steps. */
  pause(): Promise<unknown> | undefined {
    return this.hasTime() ? undefined : this.nextTurn();
  }
}

/** What has no priority level gets as much of the thread as one with this many shares. */
export const DEFAULT_WEIGHT = 30;

const outsideLevels = new Share(DEFAULT_WEIGHT);

/** For the server's own jobs, and for requests that flow control does not sort. Each name is a flow. */
export const paceOf = (name: string): Pace => new Pace(outsideLevels, name);
