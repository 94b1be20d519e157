import { expect } from 'vitest';
import { testServer } from './server.ts';

/** Options for a release with every beta API, the Node authorizer and NodeRestriction. */
export const asRelease = (release, gates = {}, others = {}) => ({
  change: (options) => ({
    ...options,
    release,
    apis: new Map([['api/beta', true]]),
    gates: new Map(Object.entries(gates)),
    authorization: { modes: ['Node', 'RBAC'] },
    admission: { enable: ['NodeRestriction'], disable: [] },
    ...others,
  }),
});

export const releaseServer = (...choices) => testServer(asRelease(...choices));

/** The cells of one object's row. */
export const cellsOf = async (api, path) =>
  (await api.must.get(path, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' })).rows[0].cells;

export const condition = (type, status = 'True', reason = 'Test') => ({
  type,
  status,
  reason,
  message: '',
  lastTransitionTime: '2026-01-01T00:00:00Z',
});

/** Matches causes that each hold their part, in this order. */
export const containing = (...parts) => parts.map((part) => expect.stringContaining(part));
