// The annotations that mean something on a pod.
import type { KubeObject } from '../machinery/object.ts';

export const MIRROR_POD = 'kubernetes.io/config.mirror';
export const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
/** A container's name follows each of these two. */
export const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
export const CONTAINER_APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';

/** Whether it only stands for a pod that a kubelet runs from a file. */
export const isMirrorPod = ({ metadata }: KubeObject): boolean => metadata.annotations?.[MIRROR_POD] !== undefined;
