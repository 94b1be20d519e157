import { describe, expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const GROUP = '/apis/storage.k8s.io/v1';
const csi = { driver: 'example.com', volumeHandle: 'h' };
const accessModes = ['ReadWriteOnce'];
const volume = (spec) => ({ spec: { capacity: { storage: '1Gi' }, accessModes, ...spec } });
const claim = (spec) => ({ spec: { resources: { requests: { storage: '1Gi' } }, accessModes, ...spec } });
const attachment = (source) => ({ spec: { attacher: 'example.com', nodeName: 'n', source } });
const onNodes = (key) => ({ required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'Exists' }] }] } });
const zones = (...values) => ({ matchLabelExpressions: [{ key: 'zone', values }] });

// For each kind: a valid object, a row of its Table, creates that are refused, and then changes, made in turn.
// A change with no cause must be accepted.
describe.each([
  {
    path: '/api/v1/persistentvolumes',
    valid: volume({ csi, nodeAffinity: onNodes('beta.kubernetes.io/os') }),
    cells: ['1Gi', 'RWO', 'Retain', 'Pending'],
    refused: [
      [volume({}), 'must specify a volume type'],
      [volume({ csi, nfs: { server: 's', path: '/' } }), 'spec.csi: Forbidden: may not specify more than 1'],
      [volume({ local: { path: '/a' } }), 'Local volume requires node affinity'],
      [volume({ hostPath: { path: '/a/../b' } }), "must not contain '..'"],
      [volume({ hostPath: { path: '//' }, persistentVolumeReclaimPolicy: 'Recycle' }), "may not be 'recycle'"],
      [volume({ csi: { ...csi, nodePublishSecretRef: { name: 's' } } }), 'nodePublishSecretRef.namespace: Required'],
      [volume({ csi, accessModes: ['ReadWriteOncePod', 'ReadOnlyMany'] }), 'may not use ReadWriteOncePod'],
    ],
    changes: [
      [{ spec: { csi: { volumeHandle: 'other' } } }, '-  "VolumeHandle": "h",\n+  "VolumeHandle": "other",'],
      [{ spec: { csi: { controllerExpandSecretRef: { name: 's', namespace: 'n' } } } }],
      [{ spec: { csi: { controllerExpandSecretRef: { name: 't' } } } }, 'immutable after creation'],
      [{ spec: { nodeAffinity: onNodes('kubernetes.io/os') } }],
      [{ spec: { nodeAffinity: onNodes('beta.kubernetes.io/os') } }, 'nodeAffinity: Invalid value'],
    ],
  },
  {
    path: '/api/v1/namespaces/default/persistentvolumeclaims',
    valid: claim({}),
    cells: ['Pending', '', '', ''],
    refused: [
      [claim({ resources: { requests: { storage: '0' } } }), 'must be greater than zero'],
      [
        claim({ dataSourceRef: { kind: 'Pod', name: 'a' }, dataSource: { kind: 'PersistentVolumeClaim', name: 'a' } }),
        'must match dataSourceRef',
      ],
    ],
    changes: [
      [{ spec: { resources: { requests: { storage: '1073741824' } } } }],
      [{ spec: { resources: { requests: { storage: '2Gi' } } } }, 'spec is immutable'],
      [{ spec: { volumeName: 'v', storageClassName: 'c' } }],
      [{ spec: { volumeName: 'w' } }, 'spec is immutable'],
      [{ spec: { storageClassName: 'd' } }, 'spec is immutable'],
      [{ status: { allocatedResources: { cpu: '1' } } }, 'Unsupported value: "cpu"'],
      [{ status: { phase: 'Bound', capacity: { storage: '512Mi' }, currentVolumeAttributesClassName: 'a' } }],
      [{ spec: { resources: { requests: { storage: '600Mi' } }, volumeAttributesClassName: 'b' } }],
      [{ spec: { resources: { requests: { storage: '512Mi' } } } }, 'less than status.capacity'],
      [{ spec: { volumeAttributesClassName: null } }, 'update to nil is forbidden'],
    ],
  },
  {
    path: `${GROUP}/storageclasses`,
    valid: { provisioner: 'example.com/Disk' },
    cells: ['example.com/Disk', 'Delete', 'Immediate', false],
    refused: [
      [{ reclaimPolicy: 'Recycle' }, 'Unsupported value'],
      [
        { allowedTopologies: [zones('a', 'b'), zones('b', 'a')] },
        'allowedTopologies[1].matchLabelExpressions: Duplicate',
      ],
    ],
    changes: [[{ allowVolumeExpansion: true }], [{ parameters: { a: 'b' } }, 'updates to parameters are forbidden']],
  },
  {
    path: `${GROUP}/csidrivers`,
    valid: { spec: {} },
    cells: [true, false, false, '<unset>', false, 'Persistent'],
    refused: [[{ spec: { tokenRequests: [{ audience: 'a', expirationSeconds: 599 }] } }, 'less than 10 minutes']],
    changes: [[{ spec: { podInfoOnMount: true } }], [{ spec: { attachRequired: false } }, 'immutable']],
  },
  {
    path: `${GROUP}/csinodes`,
    valid: { spec: { drivers: [{ name: 'a', nodeID: '1' }] } },
    cells: [1],
    refused: [[{ spec: { drivers: [{ name: 'a' }] } }, 'nodeID: Required']],
    changes: [
      [{ spec: { drivers: [{ name: 'a', nodeID: '2' }] } }, 'immutable'],
      [{ spec: { drivers: [{ name: 'b', nodeID: '2' }] } }],
    ],
  },
  {
    path: `${GROUP}/namespaces/default/csistoragecapacities`,
    valid: { storageClassName: 'a' },
    cells: [expect.stringMatching(/Z$/)],
    refused: [[{ capacity: '-1' }, 'greater than or equal to 0']],
    changes: [[{ capacity: '1Ti' }], [{ nodeTopology: {} }, 'immutable']],
  },
  {
    path: `${GROUP}/volumeattachments`,
    valid: attachment({ persistentVolumeName: 'v' }),
    cells: ['example.com', 'v', 'n', false],
    refused: [
      [attachment({}), 'exactly one of'],
      [attachment({ inlineVolumeSpec: volume({ csi }).spec }), 'capacity: Forbidden'],
    ],
    changes: [
      [{ spec: { nodeName: 'm' } }, 'immutable'],
      [{ status: { attached: true } }],
      [{ status: { attachError: { message: 'x'.repeat(1025) } } }, 'Too long'],
    ],
  },
  {
    path: `${GROUP}/volumeattributesclasses`,
    valid: { driverName: 'example.com', parameters: { iops: '1' } },
    cells: ['example.com'],
    refused: [[{ parameters: {} }, 'at least one key/value pair']],
    changes: [[{ parameters: { iops: '2' } }, 'updates to parameters are forbidden']],
  },
])('$path', ({ path, valid, cells, refused, changes }) => {
  const object = { metadata: { name: 'a' }, ...valid };

  test.each(refused)('refuses %j', async (fields, cause) => {
    expect((await api.post(path, { ...object, ...fields })).causes).toContainEqual(expect.stringContaining(cause));
  });

  test('stores and shows a valid one, and allows only some changes', async () => {
    await api.must.post(path, object);
    const { rows } = await api.must.get(`${path}/a`, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
    expect(rows[0].cells.slice(1, cells.length + 1)).toEqual(cells);
    for (const [change, cause] of changes) {
      const url = `${path}/a${change.status ? '/status' : ''}`;
      if (cause) expect((await api.patch(url, change)).causes).toContainEqual(expect.stringContaining(cause));
      else await api.must.patch(url, change);
    }
  });
});

test("a claim's two data source fields fill each other in, and an unknown old one is dropped", async () => {
  const specOf = async (fields) => {
    const body = { metadata: { name: 'b' }, ...claim(fields) };
    return (await api.must.post('/api/v1/namespaces/default/persistentvolumeclaims?dryRun=All', body)).spec;
  };
  const custom = { apiGroup: 'example.com', kind: 'Backup', name: 'a' };
  const snapshot = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'a' };
  expect((await specOf({ dataSourceRef: custom })).dataSource).toEqual(custom);
  expect((await specOf({ dataSource: snapshot })).dataSourceRef).toEqual(snapshot);
  expect(await specOf({ dataSource: custom })).not.toHaveProperty('dataSource');
});
