import type { Node } from '#catalog/types/core.v1.ts';

/** What one aspect of a pod asks of nodes, worked out once for all of them. */
export interface Rule {
  /** Why the node will not do, in the words of the pod's condition. */
  refuses?(node: Node): string | readonly string[] | undefined;
  /** More is better. A preference of the greatest weight is 100. */
  scores?(node: Node): number;
}

/** No node will do, for a reason that is not about any one of them. */
export class Unschedulable extends Error {}
