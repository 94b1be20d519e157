// Two control plane nodes go through all of docs/kubeadm.md, while a client writes through both.
import { expect, test } from 'vitest';
import { buildImages } from './images.ts';
import { startMachines } from './machine.ts';
import { stepsOf } from './manual.ts';
import { startTenant } from './tenant.ts';
import { keepWriting } from './writes.ts';

async function versionOn(node) {
  return JSON.parse(await node.sh(`kubectl --server https://${node.name}:6443 get --raw /version`)).gitVersion;
}

async function startCluster([first, second], images) {
  for (const node of [first, second]) {
    await node.install(images);
    await node.follow('Write the patch');
  }
  const [init, join] = stepsOf('kubeadm.md', 'Start a new cluster');
  const printed = await first.sh(init);
  const given = (flag) => new RegExp(`--${flag} (\\S+)`).exec(printed)[1];
  const secrets = { TOKEN: given('token'), HASH: given('discovery-token-ca-cert-hash'), KEY: given('certificate-key') };
  await second.sh(join, secrets);
  await first.until('kubectl wait --for condition=Ready node/node-1 node/node-2');
}

test('keelson is joined, swapped out and in, and upgraded, and no write is lost', async () => {
  const [older, newer] = [buildImages('v1.33.4', 'v1.33.4-keelson.1'), buildImages('v1.34.3', 'v1.34.3')];
  const nodes = await startMachines(older);
  const [first, second] = nodes;
  const versions = () => Promise.all(nodes.map(versionOn));
  await startCluster(nodes, older);
  expect(await versions()).toEqual(['v1.33.4+keelson', 'v1.33.4+keelson']);

  const tenant = await startTenant(first);
  const uid = await tenant.kubectl('create configmap kept --output jsonpath={.metadata.uid}');

  const writes = await keepWriting(nodes);
  async function swap(title, node, expected, steps) {
    const failed = await writes.through(`${title} on ${node.name}`, async () => {
      await steps();
      expect(await versionOn(node)).toBe(expected);
    });
    const elsewhere = failed.filter(({ server }) => server !== node.name);
    expect(elsewhere, 'failures on the node that was left alone').toEqual([]);
  }
  await swap('Swap back', first, 'v1.33.4', () => first.follow('Swap back'));
  await swap('Swap back by hand', second, 'v1.33.4', async () => {
    await second.follow('If no API server answers');
    await second.until(`kubectl --server https://node-2:6443 get --raw /version | grep -F '"v1.33.4"'`);
  });
  for (const node of nodes)
    await swap('Swap in', node, 'v1.33.4+keelson', async () => {
      for (const heading of ['Write the patch', 'Check first', 'Swap in']) await node.follow(heading);
    });

  const [apply, upgradeNode] = stepsOf('kubeadm.md', 'Upgrade');
  for (const node of nodes) await node.install(newer);
  // It runs a Job, and so fails while the controller managers are choosing a leader.
  const plan = () => first.until('kubeadm upgrade plan "$VERSION"');
  expect(await plan()).toContain('kubeadm upgrade apply v1.34.3');
  await writes.through('Upgrade with the old patch', () =>
    expect(first.sh(apply)).rejects.toThrow('testing value /spec/containers/0/image failed'),
  );
  expect(await versions()).toEqual(['v1.33.4+keelson', 'v1.33.4+keelson']);

  for (const node of nodes) await node.follow('Write the patch');
  await plan();
  await writes.through('Upgrade node-1', () => first.sh(apply));
  expect(await versions()).toEqual(['v1.34.3+keelson', 'v1.33.4+keelson']);
  await writes.through('Upgrade node-2', () => second.sh(upgradeNode));
  expect(await versions()).toEqual(['v1.34.3+keelson', 'v1.34.3+keelson']);

  await writes.through('Upgrade the kubelets', async () => {
    for (const node of nodes) await node.restartKubelet();
    await first.until('kubectl wait --for jsonpath={.status.nodeInfo.kubeletVersion}=v1.34.3 nodes --all');
    await first.until('kubectl wait --for condition=Ready nodes --all');
    await first.until('kubectl --namespace kube-system wait --for condition=Ready pods --selector tier=control-plane');
  });
  await swap('Swap back after the upgrade', second, 'v1.34.3', () => second.follow('Swap back'));

  expect(await tenant.kubectl('get --raw /version')).toContain('v1.33.4+keelson');
  await tenant.upgrade();
  expect(await tenant.kubectl('get --raw /version')).toContain('v1.34.3+keelson');
  expect(await tenant.kubectl('get configmap kept --output jsonpath={.metadata.uid}')).toBe(uid);
});
