// Shares out the one thread. Seats alone cannot: a handler that never waits has given its seat back before the next
// request is even read. So once a turn of the event loop has used its budget, work waits here, holding its seats.
import { performance } from 'node:perf_hooks';

export const TURN_BUDGET_MS = 3;
/** Short work that takes longer has met a pause of the garbage collector or the machine, which is not its fault. */
const MAX_CHARGE_MS = 2 * TURN_BUDGET_MS;
/** Short work starts in groups, which take each step together: see `write`. Larger ones gain no more. */
export const MAX_GROUP = 16;
export const GROUP_BUDGET_MS = 2 * TURN_BUDGET_MS;

/** What came in during such a turn is read in the next, and its answers leave only in the one after. */
const LONG_TURN_MS = 20;

export interface EventLoop {
  now(): number;
  /** Grows whenever the loop has had nothing to do. */
  idleMs(): number;
  /** After the input that is pending has been read. */
  nextTurn(work: () => void): void;
  /** After the promises that are resolved have run on as far as they can. */
  whenSettled(work: () => void): void;
}

export const nodeEventLoop: EventLoop = {
  now: () => performance.now(),
  idleMs: () => performance.nodeTiming.idleTime,
  nextTurn: (work) => void setImmediate(work),
  whenSettled: (work) => void Promise.resolve(work).then(process.nextTick),
};

/** Whose time a piece of work takes. */
export interface TimeAccount {
  readonly share: Share;
  readonly flow: string;
}

interface Waiter {
  readonly account: TimeAccount;
  readonly isShort: boolean;
  resume(isTurn: true): void;
}

/** A priority level's claim on the thread. */
export class Share {
  /** Milliseconds of the thread, divided by `weight`. The share with the least goes next. */
  used = 0;
  /** All the time that it has had by waiting for turns. Work that starts at once is not timed. */
  spentMs = 0;
  /** How many of its short pieces of work fit in a group's budget, going by the last. */
  groupSize = 1;
  /** How many of its pieces of work `inTurns` has stopped halfway. */
  unfinished = 0;
  /** The flows take turns, in the order of this map. */
  readonly waiting = new Map<string, Waiter[]>();
  /** By flow, the milliseconds that it has had beyond its turns. It sits out turns until they are paid. */
  readonly debts = new Map<string, number>();

  constructor(public weight = 1) {}
}

/** Whether a flow misses this turn to pay off some of its debt. It then goes to the back. */
function sitsOut({ debts, waiting }: Share, flow: string, line: Waiter[]): boolean {
  const debt = debts.get(flow) ?? 0;
  if (debt < MAX_CHARGE_MS || waiting.size === 1) {
    debts.delete(flow);
    return false;
  }
  debts.set(flow, debt - MAX_CHARGE_MS);
  waiting.delete(flow);
  waiting.set(flow, line);
  return true;
}

export class Turns {
  private readonly contenders = new Set<Share>();
  /** What the share that went last had used. One that was absent starts from here, and has saved nothing up. */
  private progress = 0;
  private dueAt = 0;
  private idleSeen = -1;
  private isDispatching = false;
  private running: TimeAccount | undefined;
  private runningSince = 0;
  /** Of short pieces of work. It is 0 while a long one runs, alone. */
  private runningCount = 0;
  /** Who was last let go on without waiting, and when. */
  private starter: TimeAccount | undefined;
  private startedAt = 0;
  private readonly indebted = new Set<Share>();

  constructor(private readonly loop: EventLoop) {}

  /** Whether work may start at once. This schedules nothing: that the loop has turned shows in its having been idle. */
  hasTime(now: number, account: TimeAccount): boolean {
    if (now >= this.dueAt) {
      if (this.loop.idleMs() === this.idleSeen) return this.noteOverrun(now);
      this.renewBudget(now);
    }
    this.starter = account;
    this.startedAt = now;
    return true;
  }

  /** Resolves to true, which spares an admitted request a second promise. */
  wait(account: TimeAccount, isShort = false): Promise<true> {
    const { share, flow } = account;
    if (!this.contenders.has(share)) share.used = Math.max(share.used, this.progress);
    this.contenders.add(share);
    if (!this.isDispatching) this.loop.nextTurn(this.beginTurn);
    this.isDispatching = true;
    return new Promise((resume) => {
      const line = share.waiting.get(flow);
      if (line) line.push({ account, isShort, resume });
      else share.waiting.set(flow, [{ account, isShort, resume }]);
    });
  }

  /** For work that the one whose turn it is causes, and that is done only after the turn. */
  spend(milliseconds: number): void {
    this.dueAt -= milliseconds;
    this.runningSince -= milliseconds;
  }

  /** Work that starts at once is not timed, but whoever was let go on last has used up the turn. */
  private noteOverrun(now: number): false {
    if (this.starter && !this.running) this.owe(this.starter, now - this.startedAt);
    this.starter = undefined;
    return false;
  }

  private owe({ share, flow }: TimeAccount, milliseconds: number): void {
    if (milliseconds <= MAX_CHARGE_MS) return;
    share.debts.set(flow, (share.debts.get(flow) ?? 0) + milliseconds - MAX_CHARGE_MS);
    this.indebted.add(share);
  }

  private renewBudget(now: number): void {
    this.starter = undefined;
    this.dueAt = now + TURN_BUDGET_MS;
    this.idleSeen = this.loop.idleMs();
  }

  private readonly beginTurn = (): void => {
    this.renewBudget(this.loop.now());
    this.dispatch();
  };

  private readonly dispatch = (): void => {
    const now = this.loop.now();
    if (this.running) this.charge(this.running, now - this.runningSince);
    this.running = undefined;

    let next: Share | undefined;
    for (const share of this.contenders) if (!next || share.used < next.used) next = share;
    if (!next) {
      this.isDispatching = false;
      // Nobody is left to be paid.
      for (const share of this.indebted) share.debts.clear();
      this.indebted.clear();
      this.renewBudget(now);
    } else if (now >= this.dueAt + LONG_TURN_MS) this.loop.nextTurn(() => this.loop.nextTurn(this.beginTurn));
    else if (now >= this.dueAt) this.loop.nextTurn(this.beginTurn);
    else {
      this.runningSince = now;
      this.progress = next.used;
      this.resumeGroup(next);
      this.loop.whenSettled(this.dispatch);
    }
  };

  private charge(account: TimeAccount, milliseconds: number): void {
    const { share } = account;
    const count = this.runningCount;
    share.spentMs += milliseconds;
    share.used += (count === 0 ? milliseconds : Math.min(milliseconds, MAX_CHARGE_MS * count)) / share.weight;
    if (count <= 1) this.owe(account, milliseconds);
    if (count === 0) return;
    const fitting = milliseconds > 0 ? Math.floor((count * GROUP_BUDGET_MS) / milliseconds) : MAX_GROUP;
    share.groupSize = Math.max(Math.min(fitting, 2 * share.groupSize, MAX_GROUP), 1);
  }

  private resumeGroup(share: Share): void {
    const { waiting } = share;
    this.runningCount = 0;
    while (waiting.size > 0 && this.runningCount < share.groupSize) {
      const [flow, line] = waiting.entries().next().value as [string, Waiter[]];
      if (share.debts.size > 0 && sitsOut(share, flow, line)) continue;
      const { account, isShort, resume } = line[0] as Waiter;
      if (!isShort && this.runningCount > 0) break;
      line.shift();
      if (line.length === 0 || waiting.size > 1) waiting.delete(flow);
      if (line.length > 0) waiting.set(flow, line);
      this.running = account;
      resume(true);
      if (!isShort) break;
      this.runningCount++;
    }
    if (waiting.size === 0) this.contenders.delete(share);
  }
}
