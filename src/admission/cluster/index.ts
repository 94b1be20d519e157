import type { Plugin } from '../plugin.ts';
import {
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  clusterTrustBundleAttest,
} from './signers.ts';
import { taintNodesByCondition } from './taint-nodes-by-condition.ts';

export const CLUSTER_PLUGINS: readonly Plugin[] = [
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  clusterTrustBundleAttest,
  taintNodesByCondition,
];
