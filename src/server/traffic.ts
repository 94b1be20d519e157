/** How requests are limited, queued and counted. */
export type TrafficOptions = Record<string, never>;
