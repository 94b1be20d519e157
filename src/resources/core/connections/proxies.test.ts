// These refuse loopback, so where they lead is tested without dialling it.
import { expect, test } from 'vitest';
import { nodeProxy, podProxy } from './proxies.ts';

const host = '192.0.2.1';
const objects = {
  pods: { spec: { containers: [{}, { ports: [{ containerPort: 8080 }] }] }, status: { podIPs: [{ ip: host }] } },
  nodes: {
    status: { addresses: [{ type: 'InternalIP', address: host }], daemonEndpoints: { kubeletEndpoint: { Port: 0 } } },
  },
};
const kubelets = { addressTypes: ['InternalIP'], defaultPort: 10250, tls: { certificate: "the kubelet client's" } };
const env = { kubelets, once: (make) => make(), views: { of: (_, resource) => ({ get: () => objects[resource] }) } };
const anyone = { trustsAnyone: true };

test.each([
  ['p', podProxy, 8080, undefined],
  ['p:81', podProxy, 81, undefined],
  ['https:p:', podProxy, 8080, anyone],
  ['n', nodeProxy, 10250, kubelets.tls],
  ['n:10250', nodeProxy, 10250, kubelets.tls],
  ['n:9100', nodeProxy, 9100, undefined],
  ['https:n:9100', nodeProxy, 9100, anyone],
])('%s is located', (name, proxy, port, tls) => {
  const { admits: _, ...location } = proxy.locate({ namespace: 'default', name }, {}, env);
  expect(location).toEqual({ host, port, tls });
});
