import type { TrafficOptions } from '../server/traffic.ts';
import type { FlagValues } from './pflag.ts';

export const TRAFFIC_FLAGS = {};

export const trafficFromFlags = (_flags: FlagValues<typeof TRAFFIC_FLAGS>): TrafficOptions => ({});
