// Random pods under Pod Security, a quota and a limit range.
import { maybe, pick, rarely, record, some, steps } from '../draw.ts';

const cpu = pick('100m', '0.5', '1', '2', '0');
const memory = pick('64Mi', '100M', '1Gi', '1e9');
const amounts = record({ cpu: maybe(cpu), memory: maybe(memory, 3) });
const seccompProfile = maybe(pick({ type: 'RuntimeDefault' }, { type: 'Unconfined' }), 3);

const container = record({
  resources: record({ requests: maybe(amounts), limits: maybe(amounts, 3) }),
  ports: rarely([{ containerPort: 80, hostPort: 80 }]),
  securityContext: maybe(
    record({
      allowPrivilegeEscalation: maybe(pick(false, true)),
      runAsNonRoot: maybe(pick(true, false), 3),
      runAsUser: rarely(0, 1000),
      capabilities: maybe(
        pick({ drop: ['ALL'] }, { add: ['NET_BIND_SERVICE'], drop: ['ALL'] }, { add: ['SYS_ADMIN'] }),
      ),
      seccompProfile,
      seLinuxOptions: rarely({ type: 'container_t' }, { type: 'spc_t' }, { user: 'u' }),
      appArmorProfile: rarely({ type: 'Unconfined' }),
    }),
  ),
});

const pod = record({
  step: pick('create', 'create', 'create', 'template'),
  containers: some(container, 1, 2),
  init: maybe(container, 3),
  isSidecar: pick(false, true),
  spec: record({
    hostPID: rarely(true),
    hostUsers: rarely(false),
    activeDeadlineSeconds: rarely(60),
    os: rarely({ name: 'linux' }),
    resources: maybe(record({ requests: maybe(amounts), limits: maybe(amounts) }), 10),
    volumes: rarely([{ name: 'v', hostPath: { path: '/' } }], [{ name: 'v', nfs: { server: 's', path: '/' } }]),
    securityContext: maybe(
      record({
        runAsNonRoot: maybe(pick(true)),
        seccompProfile,
        sysctls: rarely([{ name: 'kernel.msgmax', value: '1' }]),
      }),
    ),
  }),
});
const resize = record({ step: pick('resize'), index: pick(0, 1, 2), requests: amounts });

const level = pick('baseline', 'restricted');
const version = maybe(pick('latest', 'v1.22', 'v1.25', 'v1.31'));

export const casesPerHistory = 25;
export const histories = record({
  security: record({
    enforce: maybe(level, 3),
    'enforce-version': version,
    warn: maybe(level),
    'warn-version': version,
  }),
  quota: maybe(
    record({
      hard: record({
        pods: pick('20', '3'),
        'requests.cpu': maybe(pick('4', '1500m')),
        'limits.memory': rarely('2Gi'),
      }),
      scopes: rarely(['NotBestEffort'], ['Terminating'], ['NotTerminating']),
    }),
  ),
  limits: maybe(
    record({
      max: maybe(pick({ cpu: '2' }, { memory: '1Gi' })),
      min: rarely({ cpu: '100m' }),
      defaultRequest: maybe(pick({ cpu: '200m' })),
      maxLimitRequestRatio: rarely({ cpu: '4' }),
      pod: maybe(pick({ max: { cpu: '3' } }, { min: { memory: '70Mi' } }), 4),
    }),
  ),
  steps: steps(casesPerHistory, [6, pod], [1, resize]),
});

/** kube-apiserver's plugins read through caches, and say nothing of when those are current. */
const CACHES_MS = 400;

export async function play(t, { security, quota, limits, steps }) {
  const labels = Object.entries(security).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]);
  await t.must.patch(`/api/v1/namespaces/${t.ns}`, 'merge', { metadata: { labels: Object.fromEntries(labels) } });
  if (quota) await t.quota(JSON.parse(JSON.stringify(quota.hard)), { scopes: quota.scopes });
  if (limits) {
    const { pod, ...own } = limits;
    const items = [{ type: 'Container', ...own }, ...(pod ? [{ type: 'Pod', ...pod }] : [])];
    await t.create(t.object('v1', 'LimitRange', 'limits', { spec: { limits: items } }));
  }
  await t.sleep(CACHES_MS);

  for (const [index, { step, containers, init, isSidecar, spec: rest, ...resized }] of steps.entries()) {
    if (step === 'resize') {
      const patch = { spec: { containers: [{ name: 'c0', resources: { requests: resized.requests } }] } };
      await t.patch(t.pod(`p${resized.index}`), 'strategic', patch, '/resize');
      continue;
    }
    const spec = {
      ...rest,
      containers: containers.map((each, at) => t.container(`c${at}`, each)),
      initContainers: init && [t.container('init', { ...init, restartPolicy: isSidecar ? 'Always' : undefined })],
    };
    if (step === 'create') await t.post(t.pod(`p${index}`, spec));
    else await t.dryRun(t.deployment('a', { template: t.template(spec) }));
  }
  if (quota) await t.get(t.object('v1', 'ResourceQuota', 'quota'), { pick: ({ status }) => status });
}
