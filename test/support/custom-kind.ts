import { expect, vi } from 'vitest';

export const BLOBS = '/apis/example.com/v1/namespaces/default/blobs';

export const blob = (name, spec, metadata = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Blob',
  metadata: { name, ...metadata },
  spec,
});

/** Defines the kind Blob, whose `spec` has this schema or else may be anything. */
export async function defineBlobs(api, spec = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  await api.must.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'blobs.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { plural: 'blobs', kind: 'Blob' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await vi.waitFor(async () => expect((await api.get(BLOBS)).status).toBe(200), 10_000);
}
