// The real kubectl and Helm, from the PATH. Without them this is skipped, unless KEELSON_NO_SKIP is set.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { up } from '../support/command.ts';
import { scratchFolder } from '../support/server.ts';

const isMissing = (tool) => !process.env.KEELSON_NO_SKIP && spawnSync(tool, ['--help']).status !== 0;

async function cluster(...flags) {
  const cwd = scratchFolder();
  const dir = join(cwd, 'cluster');
  const options = {
    cwd,
    env: {
      PATH: process.env.PATH,
      HOME: cwd,
      KUBECONFIG: join(dir, 'kubeconfig'),
      KUBE_EDITOR: 'sed -i s/blue/green/',
    },
  };
  const sh = async (line) => {
    const [tool, ...args] = line.split(' ');
    return (await promisify(execFile)(tool, args, options)).stdout;
  };
  const server = await up(dir, '--port=0', ...flags);
  const crash = async () => {
    await server.stop('SIGKILL');
    await up(dir);
  };
  return { cwd, options, sh, crash };
}

test.skipIf(isMissing('kubectl'))('kubectl', { timeout: 120_000 }, async () => {
  const { cwd, options, sh, crash } = await cluster();
  await sh('kubectl create configmap paint --from-literal=colour=blue');
  const watcher = spawn('kubectl', ['get', 'configmaps', '-w'], options);
  onTestFinished(() => void watcher.kill());
  let watched = '';
  watcher.stdout.on('data', (chunk) => {
    watched += chunk;
  });
  await vi.waitFor(() => expect(watched).toMatch(/NAME +DATA +AGE\n(.*\n)*paint +1/), 20_000);

  for (const data of ['{a: one, b: two}', '{a: three}']) {
    writeFileSync(join(cwd, 'map.yaml'), `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: applied}\ndata: ${data}\n`);
    await sh('kubectl apply -f map.yaml');
  }
  await vi.waitFor(() => expect(watched).toMatch(/applied +2.*\napplied +1/), 20_000);
  await sh('kubectl edit configmap paint');
  await sh('kubectl label configmap paint team=shop');
  await sh('kubectl create secret generic doomed');
  await sh('kubectl delete secret doomed');
  expect(await sh('kubectl explain configmap.immutable')).toContain('ensures that data');

  await crash();
  expect(await sh('kubectl describe configmap paint')).toMatch(/team=shop.*green/s);
  expect(await sh('kubectl get configmap applied -o jsonpath={.data}')).toBe('{"a":"three"}');
  await expect(sh('kubectl get secret doomed')).rejects.toThrow('NotFound');
});

test.skipIf(isMissing('helm') || isMissing('kubectl'))('Helm', { timeout: 120_000 }, async () => {
  const { sh, crash } = await cluster();
  const replicas = () => sh('kubectl -n shop get deployment web-chart -o jsonpath={.spec.replicas}');
  await sh('helm create chart');
  await sh('helm install web ./chart -n shop --create-namespace');
  await sh('helm upgrade web ./chart -n shop --set replicaCount=3');
  expect(await replicas()).toBe('3');
  await sh('helm rollback web 1 -n shop');

  await crash();
  expect(await replicas()).toBe('1');
  expect(await sh('helm history web -n shop')).toMatch(/^3\b.*deployed.*Rollback to 1/m);
});

const HOOK = `apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: 'pre-install,pre-upgrade,pre-rollback'}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}}
`;
const SCRIPTS = `{apiVersion: keelson.test/v1, kind: PodScript, metadata: {name: bad}, spec: {image: '*:bad', outcome: ImagePullBackOff}}
---
{apiVersion: keelson.test/v1, kind: PodScript, metadata: {name: talks}, spec: {image: migrate, logs: migrated}}
`;

test.skipIf(isMissing('helm') || isMissing('kubectl'))(
  'Helm and kubectl wait for simulated pods',
  { timeout: 180_000 },
  async () => {
    const { cwd, sh } = await cluster('--nodes=3', '--test-api');
    const images = () => sh('kubectl get pods -l pod-template-hash -o jsonpath={..spec.containers[0].image}');
    await sh('helm create chart');
    writeFileSync(join(cwd, 'chart/templates/hook.yaml'), HOOK);
    writeFileSync(join(cwd, 'scripts.yaml'), SCRIPTS);
    await sh('kubectl apply -f scripts.yaml');

    await sh('helm install web ./chart --wait --set image.tag=1,replicaCount=2,service.type=LoadBalancer');
    expect(await sh('kubectl logs job/migrate')).toBe('migrated');
    await sh('helm upgrade web ./chart --wait --reuse-values --set image.tag=2');
    await expect(
      sh('helm upgrade web ./chart --atomic --timeout=5s --reuse-values --set image.tag=bad'),
    ).rejects.toThrow('has been rolled back');
    expect(await images()).toBe('nginx:2 nginx:2');
    await sh('helm rollback web 1 --wait');
    expect(await images()).toBe('nginx:1 nginx:1');
    expect(await sh('helm test web')).toContain('Phase:          Succeeded');

    await sh('kubectl rollout undo deployment/web-chart');
    expect(await sh('kubectl rollout status deployment/web-chart')).toContain('successfully rolled out');
    expect(await images()).toBe('nginx:2 nginx:2');
    await sh('kubectl create poddisruptionbudget web --selector=app.kubernetes.io/name=chart --min-available=1');
    const nodes = async () =>
      (await sh('kubectl get pods -l pod-template-hash -o jsonpath={..spec.nodeName}')).split(' ');
    const [node] = await nodes();
    expect(await sh(`kubectl drain ${node} --force`)).toContain(`node/${node} drained`);
    await sh('kubectl wait deployment/web-chart --for=jsonpath={.status.readyReplicas}=2');
    expect(await nodes()).not.toContain(node);
  },
);
