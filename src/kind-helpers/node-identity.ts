import type { User } from '../contracts/user.ts';

const PREFIX = 'system:node:';

/** The node whose kubelet `user` is: `undefined` for anyone else, and `''` for a kubelet that names none. */
export const nodeNameOf = ({ name, groups }: User): string | undefined =>
  name.startsWith(PREFIX) && groups.includes('system:nodes') ? name.slice(PREFIX.length) : undefined;

/** Where nodes keep their heartbeats. */
export const NODE_LEASE_NAMESPACE = 'kube-node-lease';
