import type { KeyPair } from '../contracts/destination.ts';

/** How the server proves itself to an admission webhook. */
export interface Identity {
  keyPair?(): KeyPair;
  /** The value of the Authorization header. */
  credentials?(): string;
}

export type Identities = (host: string, port: number) => Identity | undefined;

/** The names of a kubeconfig's users that could be meant for a webhook, best first: `a.b:443`, `*.b:443`, `a.b`, `*.b`, `*`. */
export function userNamesFor(host: string, port: number): string[] {
  const targets = port === 443 ? [`${host}:${port}`, host.replace(/^\[|\]$/g, '')] : [`${host}:${port}`];
  const withWildcards = (target: string): string[] =>
    target.split('.').map((_, index, labels) => (index === 0 ? target : `*.${labels.slice(index).join('.')}`));
  return [...targets.flatMap(withWildcards), '*'];
}
