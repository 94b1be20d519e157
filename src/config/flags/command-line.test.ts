import { expect, test } from 'vitest';
import { fileWith } from '../../../test/support/configured.ts';
import { parseCommandLine } from './command-line.ts';

const pod = (container, more = {}) =>
  fileWith({
    apiVersion: 'v1',
    kind: 'Pod',
    spec: { containers: [{ name: 'kube-apiserver', ...container }], ...more },
  });
const flagsOf = (path, args = [], environment = {}) => parseCommandLine([`--flags-from=${path}`, ...args], environment);

test('takes flags that are quoted, folded, in two words or in args, and none of another container', async () => {
  const path = fileWith(`apiVersion: v1
kind: Pod
spec:
  containers:
  - name: other
    command: [proxy, --secure-port=1]
  - name: kube-apiserver
    command:
    - /go-runner
    - --log-file=/var/log/kube-apiserver
    - /usr/local/bin/kube-apiserver
    - '--oidc-groups-prefix=oidc:'
    - "--oidc-username-prefix=a b"
    - --oidc-client-id=one
      two
    # - --anonymous-auth=false
    args: [--secure-port, "7443"]
`);
  expect(await flagsOf(path)).toMatchObject({
    'oidc-groups-prefix': 'oidc:',
    'oidc-username-prefix': 'a b',
    'oidc-client-id': 'one two',
    'secure-port': 7443,
  });
});

test("a flag on the command line replaces the pod's, even a list or one that is refused", async () => {
  const args = ['--etcd-servers=https://a.test', '--api-audiences=a', '--api-audiences=b', '--cloud-provider=e'];
  const path = pod({ args });
  await expect(flagsOf(path)).rejects.toThrow(`${path}: invalid argument "e" for "--cloud-provider"`);
  expect(await flagsOf(path, ['--etcd-servers=', '--cloud-provider='])).toMatchObject({
    'etcd-servers': [],
    'api-audiences': ['a', 'b'],
  });
});

test.each([
  ['the tag', 'images.test:5000/kube-apiserver:v1.31.3', [], [], {}, '1.31'],
  ['the tag before a digest', 'kube-apiserver:v1.30.1-eks.2@sha256:0a', [], [], {}, '1.30'],
  ['no other part of the name', 'images.test:v1.31.3/kube-apiserver', [], [], {}, '1.34'],
  ["the pod's flag", 'kube-apiserver:v1.33.3', ['--emulated-version=1.32'], [], {}, '1.32'],
  ['the command line', 'kube-apiserver:v1.27.3', [], ['--emulated-version=1.28'], {}, '1.28'],
  ["keelson's own image", 'kube-apiserver:v1.33.3', [], [], { KEELSON_DEFAULT_RELEASE: '1.34' }, '1.34'],
])('the release comes from %s', async (_, image, args, own, environment, release) => {
  expect((await flagsOf(pod({ image, args }), own, environment))['emulated-version']).toBe(release);
});

test('variables are expanded as the kubelet expands them', async () => {
  const env = [
    { name: 'A', value: 'a$(B)' },
    { name: 'B', value: '$(A)b' },
    { name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } },
    { name: 'UNUSED', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
  ];
  const path = pod({ env, args: ['--oidc-client-id=$(B) $$(A) $(HOME) $A', '--advertise-address=$(IP)'] });
  expect(await flagsOf(path, [], { IP: '192.0.2.1', HOME: '/root' })).toMatchObject({
    'oidc-client-id': 'a$(B)b $(A) $(HOME) $A',
    'advertise-address': '192.0.2.1',
  });
  await expect(flagsOf(path)).rejects.toThrow('env[2].valueFrom: cannot be resolved here: set IP in the environment');
});

test("a path in a volume becomes the host's", async () => {
  const volumeMounts = [
    { name: 'all', mountPath: '/etc/k/' },
    { name: 'all', mountPath: '/etc/k/policy.yaml', subPath: 'audit/p.yaml' },
  ];
  const args = ['--audit-policy-file=/etc/k/policy.yaml', '--audit-log-path', '/etc/k/log', '--client-ca-file=/etc/kx'];
  const path = pod({ args, volumeMounts }, { volumes: [{ name: 'all', hostPath: { path: '/srv' } }] });
  expect(await flagsOf(path)).toMatchObject({
    'audit-policy-file': '/srv/audit/p.yaml',
    'audit-log-path': '/srv/log',
    'client-ca-file': '/etc/kx',
  });
});

test.each([
  [{ command: ['/bin/sh', '-c', 'exec /bin/kube-apiserver'] }, 'command: must run kube-apiserver'],
  [{ command: ['kube-apiserver', '--secure-port', 6443] }, 'command: must be a list of strings'],
  [{ command: ['kube-apiserver', '--flags-from=other'] }, 'unknown flag: --flags-from'],
  [{ envFrom: [{ configMapRef: { name: 'a' } }] }, 'envFrom: is not supported'],
])('refuses %j', (container, why) => expect(flagsOf(pod(container))).rejects.toThrow(why));
