// Objects for tests.
export const NAMESPACE = '/api/v1/namespaces/default';
export const PODS = `${NAMESPACE}/pods`;

export const container = (fields: object = {}, name = 'app'): object => ({ name, image: 'app:1', ...fields });

export const pod = (name: string, spec: object = {}, metadata: object = {}): object => ({
  metadata: { name, ...metadata },
  spec: { automountServiceAccountToken: false, containers: [container()], ...spec },
});
