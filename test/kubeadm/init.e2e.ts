// One node, from `kubeadm init` on. CI runs this.
import { expect, test } from 'vitest';
import { buildImages } from './images.ts';
import { startMachines } from './machine.ts';
import { stepsOf } from './manual.ts';
import { startTenant } from './tenant.ts';

const json = async (output) => JSON.parse(await output);

async function expectWorkingCluster(node) {
  expect((await json(node.sh('kubectl get --raw /version'))).gitVersion).toBe('v1.34.3+keelson');
  await node.sh('kubectl wait --for condition=Ready --timeout 2m node/node-1');
  await node.until('kubectl --namespace kube-system wait --for condition=Ready pod/kube-apiserver-node-1');
  expect(await node.follow('Check first')).toMatch(/etcd holds \d{3,} readable objects.*No problem was found/s);
}

const IN_IMAGE = 'ctr --namespace k8s.io run --rm --read-only "$IMAGE" once';

async function expectWholeImage(node) {
  const probe = `
    const [fs, vm] = [require('node:fs'), require('node:vm')];
    const { Script } = vm;
    vm.Script = class extends Script {
      constructor(...args) {
        super(...args);
        console.log('cache rejected:', this.cachedDataRejected);
      }
    };
    console.log('authorities:', fs.readFileSync('/etc/ssl/certs/ca-certificates.crt', 'utf8').split('BEGIN').length > 100);
    console.log('zones:', fs.readFileSync('/usr/share/zoneinfo/Europe/Oslo', 'latin1').slice(0, 4));
    process.argv = ['node', 'keelson', '--version'];
    import('/usr/local/bin/keelson');`;
  expect(await node.sh(`${IN_IMAGE} node --eval "$PROBE"`, { PROBE: probe })).toMatch(
    /^authorities: true\nzones: TZif\ncache rejected: false\nkeelson /,
  );
}

/** The server is the container's first process, which ignores a signal unless it has a handler. */
async function expectOrderlyShutdown(node) {
  const status = (field) =>
    `kubectl --namespace kube-system get pod kube-apiserver-node-1 --output jsonpath={.status.containerStatuses[0].${field}}`;
  const container = (await node.sh(status('containerID'))).replace('containerd://', '');
  await node.sh('ctr --namespace k8s.io tasks kill --signal SIGTERM "$CONTAINER"', { CONTAINER: container });
  expect(await node.until(`${status('lastState.terminated.exitCode')} | grep .`)).toBe('0\n');
}

async function expectHostedControlPlane(node) {
  const tenant = await startTenant(node);
  // Only its controller manager makes a pod of this, and only its scheduler says that there is no node.
  await tenant.kubectl('create deployment web --image web');
  await tenant.kubectl('get pods --output json | grep Unschedulable');
  const uidOfDeployment = () => tenant.kubectl('get deployment web --output jsonpath={.metadata.uid}');
  const uid = await uidOfDeployment();

  const inPod = (command) => node.sh(`kubectl --namespace shop exec control-plane-0 --container keelson -- ${command}`);
  expect(await inPod('node --print "process.getuid()"')).toBe('65532\n');
  await expect(inPod('tar -cf /tmp/file /etc/hosts')).rejects.toThrow('Read-only file system');

  expect(await tenant.backUp()).toMatch(/^deployments\/default\/web\s/m);
  expect(await node.sh('head -n 1 shop.backup')).toBe('keelson backup 1\n');

  await node.sh('kubectl --namespace shop delete pod control-plane-0');
  expect(await uidOfDeployment()).toBe(uid);
}

test('kubeadm init starts keelson as the static pod, and that cluster hosts a control plane', async () => {
  const images = buildImages('v1.34.3', 'v1.34.3');
  const [node] = await startMachines(images);
  await node.install(images);
  await node.follow('Write the patch');
  await node.sh(stepsOf('kubeadm.md', 'Start a new cluster')[0]);
  await expectWorkingCluster(node);
  await expectWholeImage(node);
  await expectHostedControlPlane(node);
  await expectOrderlyShutdown(node);
});
