import { vi } from 'vitest';
import { DEFINITIONS } from './definition.ts';
import { mockServer } from './mock-server.ts';

export const TEXT = { type: 'string' };
export const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** One version of the kind Hat, whose `spec` has these fields. */
export const versionOf = (name, fields, more = {}) => ({
  name,
  served: true,
  storage: false,
  schema: {
    openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties: fields }, status: ANYTHING } },
  },
  ...more,
});

let groups = 0;

/** Defines Hat in a group of its own, stored in its first version. Gives the ways to one object, in each version. */
export async function defineHat(api, [first, ...others], more = {}) {
  const group = `hats${++groups}.example`;
  const versions = [{ ...first, storage: true }, ...others];
  await api.must.post(DEFINITIONS, {
    metadata: { name: `hats.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'hats', kind: 'Hat' }, versions, ...more },
  });
  await vi.waitFor(() => api.must.get(`/apis/${group}/${first.name}/hats`), { timeout: 10_000, interval: 10 });
  const at = (version) => {
    const path = `/apis/${group}/${version}/hats/h`;
    const hat = (spec, rest = {}) => ({
      apiVersion: `${group}/${version}`,
      kind: 'Hat',
      spec,
      ...rest,
      metadata: { name: 'h', ...rest.metadata },
    });
    return {
      path,
      hat,
      get: () => api.must.get(path),
      /** `manager` may go on with more of the query. */
      apply: (manager, spec, rest?) => api.patch(`${path}?fieldManager=${manager}`, hat(spec, rest), 'apply'),
      patch: (patch, suffix = '') => api.patch(path + suffix, patch),
    };
  };
  return { group, definition: `${DEFINITIONS}/hats.${group}`, v1: at('v1'), v2: at('v2') };
}

/** The part of a definition that has `convert(object, toVersion)` called for each object. */
export async function conversionBy(convert) {
  const mock = await mockServer(({ body }) => {
    const { request, ...review } = JSON.parse(body);
    const { uid, desiredAPIVersion: apiVersion, objects } = request;
    const convertedObjects = objects.map((object) => convert({ ...object, apiVersion }, apiVersion.split('/')[1]));
    return { body: { ...review, response: { uid, result: { status: 'Success' }, convertedObjects } } };
  });
  const clientConfig = { url: `https://127.0.0.1:${mock.port}`, caBundle: mock.caBundle };
  return { conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } } };
}
