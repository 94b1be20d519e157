// The real kubectl and Helm, from the PATH. Without them this is skipped, unless KEELSON_NO_SKIP is set.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { up } from '../support/command.ts';
import { scratchFolder } from '../support/server.ts';

const isMissing = (tool) => !process.env.KEELSON_NO_SKIP && spawnSync(tool, ['--help']).status !== 0;

async function cluster() {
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
  const server = await up(dir, '--port=0');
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
