import type { V1ObjectMeta } from '@kubernetes/client-node';

export const DATABASES = { group: 'shop.example.com', version: 'v1', plural: 'databases' };

export interface Database {
  apiVersion: string;
  kind: string;
  metadata: V1ObjectMeta & { name: string; uid: string };
  spec: { user: string };
  status?: { ready?: boolean };
}

/** The database server, which is outside Kubernetes. Each call is safe to repeat. */
export interface Accounts {
  ensure(user: string, password: string): Promise<void>;
  drop(user: string): Promise<void>;
}
