// Swaps kube-apiserver for keelson on one etcd, and back. KEELSON_SHARED names the folder of the comparison tools.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../support/client.ts';
import { KEELSON } from '../support/command.ts';
import { freePorts, startEtcd } from '../support/etcd.ts';
import { encryptionConfig, keyFor, kmsPlugin } from '../support/kms-plugin.ts';
import { scratchFolder } from '../support/server.ts';

const shared = process.env.KEELSON_SHARED;

/** What each server writes of its own accord. 1.28 and 1.29 register different versions of flow control. */
const isServersOwn = (path, { name, labels = {} }) =>
  labels['apiserver.kubernetes.io/identity'] ||
  /^v1(?:beta2)?\.flowcontrol\./.test(name) ||
  (name === 'kubernetes' && /endpoint/.test(path));

async function serve({ dir, port }, program, flags) {
  const child = spawn(join(shared, 'reference/serve'), [dir, '--no-etcd', '--', program, ...flags], {
    env: { ...process.env, PORT: port },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const stop = () => (child.kill() ? exited : undefined);
  onTestFinished(stop);
  await Promise.race([
    once(child.stdout, 'data'),
    exited.then(() => Promise.reject(new Error(`${program} did not start`))),
  ]);
  const read = (file) => readFileSync(join(dir, file), 'utf8');
  return {
    stop,
    connect: () =>
      connect(port, read('pki/ca.crt'), {
        certificate: read('pki/admin.crt'),
        key: read('pki/admin.key'),
      }),
  };
}

/** The path of every list that the server has. */
async function listsOf({ get, must }) {
  const versions = (await must.get('/apis')).groups.flatMap(({ versions }) =>
    versions.map((each) => `/apis/${each.groupVersion}`),
  );
  const paths = [];
  for (const version of ['/api/v1', ...versions]) {
    for (const { name, verbs } of (await get(version)).body?.resources ?? [])
      if (verbs.includes('watch')) paths.push(`${version}/${name}`);
  }
  return paths;
}

/** By path and name. */
async function everything(api, paths) {
  const objects = {};
  for (const path of paths) {
    // kube-apiserver answers 429 until it has filled its cache of a resource.
    const { items } = await vi.waitFor(() => api.must.get(path), { timeout: 30_000, interval: 200 });
    for (const item of items)
      if (!isServersOwn(path, item.metadata))
        objects[`${path} ${item.metadata.namespace ?? ''}/${item.metadata.name}`] = item;
  }
  return objects;
}

/** Annotates one object of each resource, which makes keelson encode it. */
async function touchEachResource(api, objects) {
  const touched = new Set();
  for (const [id, { metadata }] of Object.entries(objects)) {
    const [, version, resource] = /^(\S+)\/(\w+) /.exec(id) ?? [];
    if (!resource || touched.has(resource)) continue;
    const path = `${version}/${metadata.namespace ? `namespaces/${metadata.namespace}/` : ''}${resource}/${metadata.name}`;
    const { status } = await api.patch(path, { metadata: { annotations: { swapped: 'yes' } } });
    if (status === 200) touched.add(resource);
  }
  return touched;
}

test.skipIf(!shared).for([
  { release: '1.34', keelsonFlags: [] },
  { release: '1.29', keelsonFlags: ['--emulated-version=1.28'] },
])(
  'kube-apiserver $release and keelson $keelsonFlags read what the other wrote',
  { timeout: 600_000 },
  async ({ release, keelsonFlags }) => {
    const reference = join(
      String(execFileSync(join(shared, 'reference/install'))).trim(),
      release,
      'bin/kube-apiserver',
    );
    const dir = scratchFolder();
    const place = { dir, port: (await freePorts(1))[0] };
    const etcd = await startEtcd();
    const rules = [
      [['secrets'], keyFor('aesgcm')],
      [['configmaps'], { kms: (await kmsPlugin()).settings }],
      [['serviceaccounts'], keyFor('secretbox')],
      [['*.apps'], keyFor('aescbc')],
    ];
    writeFileSync(join(dir, 'encryption.json'), encryptionConfig(...rules));
    const flags = [`--etcd-servers=${etcd.urls}`, `--encryption-provider-config=${dir}/encryption.json`];

    let server = await serve(place, reference, flags);
    await promisify(execFile)(join(shared, 'workload/install-stack'), [dir], {
      env: { ...process.env, RELEASE: release, LIMIT: '400' },
    });
    let api = server.connect();
    const theirs = await listsOf(api);
    const installed = await everything(api, theirs);
    await server.stop(api.close());

    server = await serve(place, KEELSON, [...flags, ...keelsonFlags]);
    api = server.connect();
    const ours = await listsOf(api);
    const common = theirs.filter((path) => ours.includes(path));
    const expected = Object.fromEntries(Object.entries(installed).filter(([id]) => common.includes(id.split(' ')[0])));
    expect(Object.keys(expected).length).toBeGreaterThan(900);
    expect(await everything(api, common)).toEqual(expected);
    expect([...(await touchEachResource(api, expected))]).toEqual(
      expect.arrayContaining(['secrets', 'configmaps', 'serviceaccounts', 'deployments', 'customresourcedefinitions']),
    );
    await api.must.post('/api/v1/namespaces/default/secrets', { metadata: { name: 'new' }, stringData: { a: 'b' } });
    const service = {
      metadata: { name: 'new' },
      spec: { type: 'NodePort', clusterIP: '127.96.0.77', ports: [{ port: 80, nodePort: 30077 }] },
    };
    await api.must.post('/api/v1/namespaces/default/services', service);
    expect(String((await etcd.get('/registry/secrets/default/new')).value)).toMatch(/^k8s:enc:aesgcm:v1:k:/);
    const written = await everything(api, common);
    await server.stop(api.close());

    server = await serve(place, reference, flags);
    api = server.connect();
    expect(await everything(api, common)).toEqual(written);
    for (const spec of [
      { ...service.spec, clusterIP: '' },
      { clusterIP: service.spec.clusterIP, ports: [{ port: 80 }] },
    ])
      expect(
        (await api.post('/api/v1/namespaces/default/services', { metadata: { name: 'rival' }, spec })).text,
      ).toContain('already allocated');
    await server.stop(api.close());
  },
);
