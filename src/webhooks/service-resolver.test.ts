import { expect, test } from 'vitest';
import { endpointResolver } from './service-resolver.ts';

const slice = (service, addressType, address, ready?) => ({
  metadata: { labels: { 'kubernetes.io/service-name': service } },
  addressType,
  ports: [
    { name: 'metrics', port: 1 },
    { name: 'https', port: 8443 },
  ],
  endpoints: [{ addresses: [address], conditions: { ready } }],
});

function resolve(...slices) {
  const service = { spec: { ipFamilies: ['IPv4'], ports: [{ name: 'https', port: 443 }] } };
  return endpointResolver({ of: () => ({ get: () => service, list: () => slices }) }).resolve('default', 'hook', 443);
}

test("an endpoint is ready, the Service's own, and of its first family if there is one", () => {
  const unfit = [slice('other', 'IPv4', '127.0.0.2'), slice('hook', 'IPv4', '127.0.0.3', false)];
  const second = slice('hook', 'IPv6', '::1');
  expect(() => resolve(...unfit)).toThrow('no endpoints available for service "hook"');
  expect(resolve(...unfit, second)).toEqual({ host: '::1', port: 8443 });
  expect(resolve(...unfit, second, slice('hook', 'IPv4', '127.0.0.4'))).toEqual({ host: '127.0.0.4', port: 8443 });
});
