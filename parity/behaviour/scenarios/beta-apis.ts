export const needs = '/apis/resource.k8s.io/v1beta2/deviceclasses';

const devices = (version) => `resource.k8s.io/${version}`;
const claim = (t, version, request) =>
  t.object(devices(version), 'ResourceClaim', 'c', { spec: { devices: { requests: [{ name: 'r', ...request }] } } });
const PROTOBUF = { accept: 'application/vnd.kubernetes.protobuf' };

export default {
  async 'a claim in two versions'(t) {
    const first = claim(t, 'v1beta1', { deviceClassName: 'gpu' });
    const second = claim(t, 'v1beta2', { exactly: { deviceClassName: 'gpu' } });
    await t.apply(first, 'alice');
    await t.get(second);
    await t.apply(t.merge(second, { metadata: { labels: { a: 'b' } } }), 'bob');
    await t.apply(t.merge(first, { metadata: { labels: { a: 'c' } } }), 'alice');
    await t.get(first, { ...PROTOBUF, pick: (_, { headers }) => headers['content-type'] });
    await t.delete(first);
  },
  async 'requests of v1beta1 that are neither one thing nor the other'(t) {
    const firstAvailable = [{ name: 'a', deviceClassName: 'gpu' }];
    for (const request of [
      {},
      { count: 2 },
      { adminAccess: false },
      { firstAvailable },
      { firstAvailable, count: 1 },
      { firstAvailable, deviceClassName: 'gpu' },
      { deviceClassName: 'gpu', allocationMode: 'All' },
    ])
      await t.dryRun(claim(t, 'v1beta1', request));
  },
  async 'a claim in v1beta1 counts against a quota'(t) {
    await t.quota({ 'gpu.deviceclass.resource.k8s.io/devices': '2' });
    const asking = (count) => claim(t, 'v1beta1', { deviceClassName: 'gpu', count });
    await t.untilStatus(403, () => t.quiet.dryRun(asking(3)));
    await t.untilStatus(201, () => t.quiet.dryRun(asking(1)));
    for (const count of [3, 2]) await t.post(asking(count));
  },
};
