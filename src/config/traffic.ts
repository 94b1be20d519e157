import type { WatchLimits } from '../endpoints/watch-quota.ts';
import type { ConnectionLimits } from '../net/connections.ts';

/** How much clients may hold open. No flag sets these. */
export interface Capacity extends ConnectionLimits, WatchLimits {
  readonly idleMs: number;
}

/** A cluster of 5,000 nodes has some 200,000 watches, and one DaemonSet's account may hold a third of them. */
export const DEFAULT_CAPACITY: Capacity = {
  maxConnections: 100_000,
  maxUnauthenticated: 5000,
  idleMs: 90_000,
  maxWatches: 500_000,
  maxWatchesPerUser: 100_000,
};

/** How requests are limited, queued and counted. */
export interface TrafficOptions {
  readonly priorityAndFairness: boolean;
  /** With priority and fairness, the sum of these two is the number of seats. Without, 0 is no limit. */
  readonly maxReading: number;
  readonly maxMutating: number;
  readonly requestTimeoutMs: number;
  /** A watch that asks for no timeout lasts between one and two of these. */
  readonly minWatchMs: number;
  /** The fraction of HTTP/2 requests after which the client is told to connect anew. */
  readonly goawayChance: number;
  readonly maxStreams: number;
  /** Regular expressions. */
  readonly corsOrigins: readonly string[];
  readonly strictTransportSecurity: readonly string[];
  /** While a shutdown waits for requests, new ones get a 429 and not a closed port. */
  readonly retryAfterOnShutdown: boolean;
  readonly disabledMetrics: readonly string[];
  readonly profiling: boolean;
  readonly capacity?: Capacity;
}

export const DEFAULT_TRAFFIC: TrafficOptions = {
  priorityAndFairness: true,
  maxReading: 400,
  maxMutating: 200,
  requestTimeoutMs: 60_000,
  minWatchMs: 1_800_000,
  goawayChance: 0,
  maxStreams: 1000,
  corsOrigins: [],
  strictTransportSecurity: [],
  retryAfterOnShutdown: false,
  disabledMetrics: [],
  profiling: true,
};
