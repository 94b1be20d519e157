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
};
