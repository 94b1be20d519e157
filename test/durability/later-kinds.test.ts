// The kinds that came with 1.35 to 1.37, from the release that stored them to the next.
import { sign } from 'node:crypto';
import { expect, test } from 'vitest';
import { ecKeys } from '../support/certificates.ts';
import { lacksEtcd, onEtcd, startEtcd } from '../support/etcd.ts';
import { asRelease } from '../support/release-server.ts';
import { scratchFolder, startTestServer } from '../support/server.ts';

const { publicKey, privateKey } = ecKeys();
const OPEN = { PodCertificateRequest: true, StorageVersionMigrator: true };

/** The first release, the group, its beta version, the rest of the path, and a spec. */
const KINDS = [
  [
    '1.35',
    'certificates.k8s.io',
    'v1beta1',
    'namespaces/default/podcertificaterequests',
    {
      ...{ signerName: 'a.test/s', podName: 'p', podUID: 'p', nodeName: 'n', nodeUID: 'n' },
      ...{ serviceAccountName: 's', serviceAccountUID: 's', unverifiedUserAnnotations: { 'a.test/a': 'b' } },
      pkixPublicKey: publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
      proofOfPossession: sign('sha256', Buffer.from('p'), privateKey).toString('base64'),
    },
  ],
  [
    '1.35',
    'storagemigration.k8s.io',
    'v1beta1',
    'storageversionmigrations',
    { resource: { group: 'apps', resource: 'deployments' } },
  ],
  [
    '1.36',
    'resource.k8s.io',
    'v1beta2',
    'devicetaintrules',
    { deviceSelector: { pool: 'a' }, taint: { key: 'a', effect: 'None' } },
  ],
];

async function upgrade(dataDir, others = {}) {
  for (const release of ['1.35', '1.36', '1.37']) {
    const api = await startTestServer({ dataDir, ...asRelease(release, OPEN, others) });
    try {
      for (const [first, group, beta, rest, spec] of KINDS.filter(([first]) => first <= release)) {
        const path = (version) => `/apis/${group}/${version}/${rest}`;
        if (first === release) await api.must.post(path(beta), { metadata: { name: 'a' }, spec });
        await api.must.patch(`${path(release === '1.37' ? 'v1' : beta)}/a`, {
          metadata: { labels: { [release]: 'yes' } },
        });
        const stored = await api.must.get(`${path(beta)}/a`);
        expect(stored).toMatchObject({ metadata: { labels: { [first]: 'yes', [release]: 'yes' } }, spec });
      }
    } finally {
      await api.stop();
    }
  }
}

test('they are whole in a data folder', () => upgrade(scratchFolder()));

test.skipIf(lacksEtcd)('they are whole on etcd', async () => {
  await upgrade(undefined, { storage: onEtcd(await startEtcd()) });
});
