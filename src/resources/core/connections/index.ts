import type { Connection } from '../../../registry/connection.ts';
import { podLog, podPortForward, podTerminal } from './pod-streams.ts';
import { nodeProxy, podProxy, serviceProxy } from './proxies.ts';

/** By `resource/subresource`, in the core group. */
export const CONNECTIONS: ReadonlyMap<string, Connection> = new Map([
  ['pods/log', podLog],
  ['pods/exec', podTerminal('exec')],
  ['pods/attach', podTerminal('attach')],
  ['pods/portforward', podPortForward],
  ['pods/proxy', podProxy],
  ['nodes/proxy', nodeProxy],
  ['services/proxy', serviceProxy],
]);
