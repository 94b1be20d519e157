// The real kubelet and containerd, as a node of the built keelson. docs/kubelets.md says what it needs.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test, vi } from 'vitest';
import { kubeconfigOf } from '../../src/local/local-cluster.ts';
import { buildBusyboxImage } from '../support/busybox-image.ts';
import { KEELSON } from '../support/command.ts';
import { sandboxKubelet, startSandbox } from '../support/node-sandbox.ts';
import { pki, scratchFolder } from '../support/server.ts';

const PROGRAMS = [
  'kubelet',
  'kube-controller-manager',
  'kubectl',
  'containerd',
  'ctr',
  'runc',
  'busybox',
  'ip',
  'unshare',
  'nsenter',
];
const IMAGE = 'localhost/busybox:test';
/** A kubelet takes a loopback address for its node only if that is the node's name. */
const NODE = '127.0.0.1';
const SOCKET = '/run/containerd/containerd.sock';
const TOKEN = { 'token-id': 'abcdef', 'token-secret': randomBytes(8).toString('hex') };

function obstacle() {
  if (process.platform !== 'linux' || process.getuid() !== 0) return 'it needs root on Linux';
  const missing = PROGRAMS.filter((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status !== 0);
  return missing.length > 0 ? `it needs ${missing.join(', ')} on the PATH` : undefined;
}

async function configuration(folder) {
  const admin = kubeconfigOf(6443, pki.files['ca.crt'], {
    certificate: pki.files['admin.crt'],
    key: pki.files['admin.key'],
  });
  const serving = await pki.ca.serving(NODE, [NODE]);
  const binding = (group, role) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: `test:${role}` },
    subjects: [{ kind: 'Group', name: group }],
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
  });
  const objects = [
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'bootstrap.kubernetes.io/token',
      metadata: { name: `bootstrap-token-${TOKEN['token-id']}`, namespace: 'kube-system' },
      stringData: { ...TOKEN, 'usage-bootstrap-authentication': 'true' },
    },
    binding('system:bootstrappers', 'system:node-bootstrapper'),
    binding('system:bootstrappers', 'system:certificates.k8s.io:certificatesigningrequests:nodeclient'),
  ];
  const script =
    'echo started; echo served >/tmp/index.html; httpd -p 127.0.0.1:8080 -h /tmp; while read -r line; do echo "heard $line"; done';
  const container = { name: 'a', image: IMAGE, imagePullPolicy: 'Never', stdin: true, command: ['sh', '-c', script] };
  return {
    ...pki.files,
    'kubelet.crt': serving.certificate,
    'kubelet.key': serving.key,
    'admin.conf': admin,
    'bootstrap.conf':
      admin.replace(/client-certificate-data.*/s, `token: ${Object.values(TOKEN).join('.')}\n`) +
      admin.slice(admin.indexOf('contexts:')),
    'joining.json': { apiVersion: 'v1', kind: 'List', items: objects },
    // The host's network is the sandbox's own, so no network plugin is needed.
    'pod.json': {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'p' },
      spec: { nodeName: NODE, hostNetwork: true, terminationGracePeriodSeconds: 1, containers: [container] },
    },
    'containerd.toml': `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni.conf_dir = "${folder}/cni"
containerd.snapshotter = "native"
`,
    'kubelet.json': {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      address: NODE,
      tlsCertFile: 'kubelet.crt',
      tlsPrivateKeyFile: 'kubelet.key',
      authentication: { x509: { clientCAFile: 'ca.crt' } },
      containerRuntimeEndpoint: `unix://${SOCKET}`,
      ...sandboxKubelet(),
      volumePluginDir: join(folder, 'volume-plugins'),
    },
  };
}

const DAEMONS = {
  keelson: `--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=6443 --data-dir=data
    --tls-cert-file=apiserver.crt --tls-private-key-file=apiserver.key --client-ca-file=ca.crt
    --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=sa.key
    --service-account-signing-key-file=sa.key --service-cluster-ip-range=127.96.0.0/16
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction --enable-bootstrap-token-auth
    --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key --kubelet-certificate-authority=ca.crt
    --kubelet-preferred-address-types=InternalIP`,
  containerd: '--config=containerd.toml',
  'kube-controller-manager': `--kubeconfig=admin.conf --leader-elect=false --secure-port=0 --root-ca-file=ca.crt
    --controllers=csrapproving,csrsigning,serviceaccount,root-ca-cert-publisher
    --cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key`,
  kubelet: `--config=kubelet.json --bootstrap-kubeconfig=bootstrap.conf --kubeconfig=kubelet.conf --hostname-override=${NODE}`,
};

async function startNode() {
  const folder = scratchFolder();
  for (const [file, content] of Object.entries(await configuration(folder)))
    writeFileSync(join(folder, file), typeof content === 'string' ? content : JSON.stringify(content));
  buildBusyboxImage(join(folder, 'image.tar'), IMAGE);
  const sandbox = await startSandbox(folder);
  onTestFinished(sandbox.stop);

  const start = (line, env = {}) => sandbox.start(['sh', '-ec', line], { KUBECONFIG: 'admin.conf', ...env });
  const sh = (line, env = {}) => sandbox.sh(line, { KUBECONFIG: 'admin.conf', ...env });
  const until = (line) => vi.waitFor(() => sh(line), { timeout: 30_000, interval: 300 });
  function daemon(name, command = [name]) {
    let log = '';
    const child = sandbox.start([...command, ...DAEMONS[name].split(/\s+/)]);
    child.stdout.resume();
    child.stderr.on('data', (chunk) => {
      log = (log + chunk).slice(-5000);
    });
    onTestFailed(() => console.error(`The end of the log of ${name}:\n${log}`));
  }

  daemon('keelson', [process.execPath, KEELSON]);
  daemon('containerd');
  await until('kubectl apply -f joining.json');
  daemon('kube-controller-manager');
  await until('ctr --namespace=k8s.io images import --snapshotter=native image.tar');
  daemon('kubelet');
  await until(`kubectl get node ${NODE}`);
  return { folder, start, sh, until };
}

test('a kubelet joins by bootstrap token, and runs a pod that kubectl can use', { timeout: 240_000 }, async ({
  skip,
}) => {
  const why = obstacle();
  skip(why !== undefined && !process.env.KEELSON_REAL_KUBELET, why);
  const { folder, start, sh, until } = await startNode();
  expect(await sh('kubectl get csr')).toMatch(/system:bootstrap:abcdef .*Approved,Issued/);
  await until('kubectl create -f pod.json');
  await sh('kubectl wait --for=condition=Ready --timeout=30s pod/p');
  expect(await until('kubectl logs p | grep .')).toBe('started\n');

  for (const [index, useWebSocket] of ['true', 'false'].entries()) {
    const env = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: useWebSocket, KUBECTL_PORT_FORWARD_WEBSOCKETS: useWebSocket };
    // kubectl falls back to SPDY in silence, and that is a POST.
    const expectProtocol = (log) => expect(log.includes('POST')).toBe(useWebSocket === 'false');

    expect(await sh('echo hello | kubectl -v=6 exec -i p -- cat 2>exec.log', env)).toBe('hello\n');
    expectProtocol(await sh('cat exec.log'));
    await expect(sh('kubectl exec p -- sh -c "echo sorry >&2; exit 3"', env)).rejects.toThrow('ended with 3: sorry');

    const file = randomBytes(5 << 20);
    writeFileSync(join(folder, 'sent'), file);
    await sh(`kubectl cp sent p:/tmp/copy; kubectl cp p:/tmp/copy back${index}`, env);
    expect(readFileSync(join(folder, `back${index}`)).equals(file)).toBe(true);

    start(`(echo ${index}; sleep 240) | kubectl attach -iq p >attach${index}.log`, env);
    await until(`grep "heard ${index}" attach${index}.log`);

    const port = 9000 + index;
    start(`kubectl -v=6 port-forward --address=127.0.0.1 p ${port}:8080 2>forward${index}.log`, env);
    expect(await until(`busybox wget -qO- http://127.0.0.1:${port}/`)).toBe('served\n');
    await sh(`busybox wget -qO- http://127.0.0.1:${port}/copy | cmp - sent`);
    expectProtocol(await sh(`cat forward${index}.log`));
  }

  await sh('kubectl delete pod p --timeout=30s');
});
