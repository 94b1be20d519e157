// The server that an operator runs against: `keelson up`, or kube-apiserver with the garbage collector.
import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../bench/client.ts';
import { Subject } from '../../bench/subject.ts';
import { kubeconfigOf } from '../../src/local/local-cluster.ts';
import { KEELSON, Program, temporaryFolder } from './programs.ts';
import type { Server } from './suite.ts';

export interface Cluster {
  /** The path of an admin's. */
  readonly kubeconfig: string;
  readonly admin: Client;
}

type Work<T> = (cluster: Cluster) => Promise<T>;

async function withKeelson<T>(work: Work<T>): Promise<T> {
  await using folder = await temporaryFolder();
  await using server = new Program([process.execPath, KEELSON, 'up', `--dir=${folder.path}`, '--port=0']);
  const kubeconfig = join(folder.path, 'kubeconfig');
  while (!existsSync(kubeconfig)) {
    if (!server.isRunning) throw new Error(`keelson did not start:\n${server.lastOutput}`);
    await sleep(50);
  }
  const url = /server: (\S+)/.exec(readFileSync(kubeconfig, 'utf8'))?.[1] ?? '';
  const read = (name: string): Buffer => readFileSync(join(folder.path, 'pki', name));
  const admin = new Client(url, { ca: read('ca.crt'), cert: read('admin.crt'), key: read('admin.key') });
  return await work({ kubeconfig, admin }).finally(() => admin.close());
}

const withReference = <T>(work: Work<T>): Promise<T> =>
  Subject.run({ command: ['kube-apiserver'], onEtcd: true }, async (subject) => {
    const { files } = subject.pki;
    const kubeconfig = join(subject.folder, 'kubeconfig');
    const admin = { certificate: files['admin.crt'], key: files['admin.key'] };
    await writeFile(kubeconfig, kubeconfigOf(Number(new URL(subject.url).port), files['ca.crt'], admin));
    await using _collector = new Program([
      ...['kube-controller-manager', `--kubeconfig=${kubeconfig}`, '--controllers=garbagecollector'],
      ...['--secure-port=0', '--leader-elect=false'],
    ]);
    return await work({ kubeconfig, admin: subject.connect() });
  });

export const withCluster = <T>(server: Server, work: Work<T>): Promise<T> =>
  server === 'keelson' ? withKeelson(work) : withReference(work);
