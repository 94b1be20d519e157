import { describe, expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const GROUP = '/apis/networking.k8s.io/v1';
const backend = { service: { name: 'web', port: { number: 80 } } };
const withPath = (path) => ({ spec: { rules: [{ http: { paths: [{ backend, ...path }] } }] } });
const slice = (addressType, address) => ({ addressType, endpoints: [{ addresses: [address] }] });
const from = (peer) => ({ spec: { ingress: [{ from: [peer] }] } });

// For each kind: a valid object, a row of its Table, creates that are refused, and changes that are.
describe.each([
  {
    path: '/api/v1/namespaces/default/endpoints',
    valid: {
      subsets: [
        { addresses: [{ ip: '2001:db8::1' }], ports: [1, 2, 3, 4].map((port) => ({ name: `p${port}`, port })) },
      ],
    },
    cells: ['[2001:db8::1]:1,[2001:db8::1]:2,[2001:db8::1]:3 + 1 more...'],
    refused: [
      [{ subsets: [{}] }, 'must specify `addresses` or `notReadyAddresses`'],
      [{ subsets: [{ addresses: [{ ip: 'fe80::1' }] }] }, 'link-local'],
    ],
    changes: [[{ subsets: [{ addresses: [{ ip: '0.0.0.0' }] }] }, 'may not be unspecified']],
  },
  {
    path: '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices',
    valid: slice('FQDN', 'example.com.'),
    cells: ['FQDN', '<unset>', 'example.com.'],
    refused: [
      [slice('IPv4', '2001:db8::1'), 'must be an IPv4 address'],
      [slice('IPv6', '2001:DB8::1'), 'canonical form'],
      [slice('FQDN', 'host'), 'at least two segments'],
      [{ ports: [{}, {}] }, 'ports[1].name: Duplicate'],
    ],
    changes: [[slice('IPv6', '2001:db8::1'), 'addressType: Invalid value: "IPv6": field is immutable']],
  },
  {
    path: `${GROUP}/namespaces/default/ingresses`,
    valid: withPath({ path: '/', pathType: 'Prefix' }),
    cells: ['<none>', '*', '', '80'],
    refused: [
      [{ spec: {} }, 'either `defaultBackend` or `rules`'],
      [withPath({ path: '/' }), 'pathType must be specified'],
      [withPath({ path: '/a/../b', pathType: 'Exact' }), "must not contain '/../'"],
      [{ spec: { rules: [{ host: '127.0.0.1' }] } }, 'not an IP address'],
    ],
    changes: [[{ spec: { tls: [{ hosts: ['a.*.com'] }] } }, 'wildcard']],
  },
  {
    path: `${GROUP}/ingressclasses`,
    valid: { spec: { controller: 'example.com/a', parameters: { kind: 'K', name: 'n' } } },
    cells: ['example.com/a', 'K/n'],
    refused: [[{ spec: { controller: 'plain' } }, 'domain-prefixed path']],
    changes: [
      [{ spec: { controller: 'example.com/b' } }, 'immutable'],
      [{ spec: { parameters: { scope: 'Namespace' } } }, 'spec.parameters.namespace: Required'],
    ],
  },
  {
    path: `${GROUP}/namespaces/default/networkpolicies`,
    valid: { spec: { podSelector: { matchLabels: { a: 'b' } } } },
    cells: ['a=b'],
    refused: [
      [from({}), 'must specify a peer'],
      [from({ ipBlock: { cidr: '127.1.0.0/16', except: ['127.2.0.0/24'] } }), 'strict subset'],
      [{ spec: { egress: [{ ports: [{ port: 'web', endPort: 9 }] }] } }, 'non-numeric'],
    ],
    changes: [[{ spec: { policyTypes: ['Both'] } }, 'Unsupported value']],
  },
  {
    path: `${GROUP}/ipaddresses`,
    valid: { metadata: { name: '2001:db8::1' }, spec: { parentRef: { group: 'g.io', resource: 'r', name: 'n' } } },
    cells: ['r.g.io/n'],
    refused: [
      [{ metadata: { name: '2001:db8::01' } }, 'canonical form'],
      [{ spec: {} }, 'spec.parentRef: Required'],
    ],
    changes: [[{ spec: { parentRef: { name: 'other' } } }, 'immutable']],
  },
  {
    path: `${GROUP}/servicecidrs`,
    valid: { spec: { cidrs: ['127.1.0.0/24'] } },
    cells: ['127.1.0.0/24'],
    refused: [[{ spec: { cidrs: ['127.1.0.1/24'] } }, 'bits set beyond']],
    changes: [
      [{ spec: { cidrs: ['127.2.0.0/24'] } }, 'immutable'],
      [{ spec: { cidrs: ['127.1.0.0/24', '127.2.0.0/24'] } }, 'one IP for each IP family'],
    ],
  },
])('$path', ({ path, valid, cells, refused, changes }) => {
  const object = { metadata: { name: 'a' }, ...valid };
  const url = `${path}/${object.metadata.name}`;

  test.each(refused)('refuses %j', async (fields, cause) => {
    expect((await api.post(path, { ...object, ...fields })).causes).toEqual([expect.stringContaining(cause)]);
  });

  test('stores and shows a valid one, and refuses bad changes', async () => {
    await api.must.post(path, object);
    const { rows } = await api.must.get(url, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
    expect(rows[0].cells.slice(1, cells.length + 1)).toEqual(cells);
    for (const [change, cause] of changes) {
      expect((await api.patch(url, change)).causes).toContainEqual(expect.stringContaining(cause));
    }
  });
});
