import type { Access } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';
import type { Pace } from '../turns/pace.ts';

/** What flow control needs to know of a request. */
export interface FlowRequest {
  readonly user: User;
  readonly access: Access;
  readonly query: URLSearchParams;
  /** Both on the clock of `performance.now()`. */
  readonly startedAt: number;
  readonly deadline: number;
  readonly exchange: { onClose(listener: () => void): void };
}

export interface Named {
  readonly name: string;
  readonly uid: string;
}

/** A request's standing with flow control. */
export interface Ticket {
  /** False if the request is to be refused with a 429. A promise only if it has to wait. */
  readonly admitted: boolean | Promise<boolean>;
  readonly schema?: Named;
  readonly level?: Named;
  /** Absent if the request is in no priority level. */
  readonly pace?: Pace;
  /** Gives back whatever it holds. It may be called more than once. */
  release(): void;
}

export interface Limiter {
  enter(request: FlowRequest): Ticket;
}

export const isMutating = ({ verb }: Access): boolean => verb !== 'get' && verb !== 'list' && verb !== 'watch';
