import { API_FLAGS } from './api-flags.ts';
import { AUDIT_FLAGS } from './audit-flags.ts';
import { AUTHENTICATION_FLAGS } from './authentication-flags.ts';
import { AUTHORIZATION_FLAGS } from './authorization-flags.ts';
import { KUBELET_FLAGS } from './kubelet-flags.ts';
import { LOG_FLAGS } from './log-flags.ts';
import { COMPATIBILITY_FLAG, RELEASE_FLAG } from './release-flag.ts';
import { SERVING_FLAGS } from './serving-flags.ts';
import { STORAGE_FLAGS } from './storage-flags.ts';
import { TRAFFIC_FLAGS } from './traffic-flags.ts';
import { UNUSED_FLAGS } from './unused-flags.ts';

/** Every flag of kube-apiserver, and those that keelson's server adds. */
export const SERVER_FLAGS = {
  ...STORAGE_FLAGS,
  ...SERVING_FLAGS,
  ...RELEASE_FLAG,
  ...COMPATIBILITY_FLAG,
  ...API_FLAGS,
  ...AUTHENTICATION_FLAGS,
  ...AUTHORIZATION_FLAGS,
  ...AUDIT_FLAGS,
  ...KUBELET_FLAGS,
  ...TRAFFIC_FLAGS,
  ...LOG_FLAGS,
  ...UNUSED_FLAGS,
};
