export interface User {
  readonly name: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export const MASTERS = 'system:masters';
export const AUTHENTICATED = 'system:authenticated';

export const anonymousUser: User = { name: 'system:anonymous', groups: ['system:unauthenticated'] };

/** Who the server's own writes come from. */
export const serverUser: User = { name: 'system:apiserver', groups: [MASTERS, AUTHENTICATED] };

export const serviceAccountUserName = (namespace: string, name: string): string =>
  `system:serviceaccount:${namespace}:${name}`;
