// For a release whose kube-apiserver cannot be had: its real server of custom resources, beside the reference.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, type Subject } from '../../bench/subject.ts';
import { kubeconfigOf } from '../../src/local/local-cluster.ts';
import { Connection, passOn } from './connection.ts';
import { ParityError } from './options.ts';

const CI = join(import.meta.dirname, '../../.ci');
const PATIENCE_MS = 60_000;

/** Those of definitions, and of the groups that scenarios define. */
export const isCustomPath = (path: string): boolean =>
  /^\/apis\/(?:apiextensions\.k8s\.io|[^/]+\.parity\.test)(?:[/?]|$)/.test(path);

/** The path of the program, which is built the first time. */
export function installCustomServer(release: string): string {
  const known = readdirSync(join(CI, 'apiextensions-apiserver'));
  if (!known.includes(release)) throw new ParityError(`--custom-resources takes one of ${known.join(', ')}`);
  return execFileSync(join(CI, 'install'), ['apiextensions-apiserver', release], { encoding: 'utf8' }).trim();
}

/**
 * Starts it on an etcd of its own, and has every connection to `reference` send it the paths of custom resources. It asks
 * the reference about namespaces, webhooks, policies and what users may do.
 */
export async function serveCustomResources(
  reference: Subject,
  program: string,
  flags: readonly string[],
): Promise<void> {
  const { folder, pki } = reference;
  const kubeconfig = join(folder, 'kubeconfig');
  const admin = { certificate: pki.files['admin.crt'], key: pki.files['admin.key'] };
  writeFileSync(kubeconfig, kubeconfigOf(Number(new URL(reference.url).port), pki.files['ca.crt'], admin));
  const [port, etcd, peer] = [
    await freePort(),
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
  ];
  // They are stopped in this order, and the server needs its etcd to stop.
  reference.runBeside([
    ...[
      program,
      '--bind-address=127.0.0.1',
      `--secure-port=${port}`,
      `--etcd-servers=${etcd}`,
      '--etcd-prefix=/registry',
    ],
    ...[`--tls-cert-file=${folder}/apiserver.crt`, `--tls-private-key-file=${folder}/apiserver.key`],
    ...['', 'authentication-', 'authorization-'].map((prefix) => `--${prefix}kubeconfig=${kubeconfig}`),
    ...['authorized', 'unauthorized'].map((each) => `--authorization-webhook-cache-${each}-ttl=0s`),
    ...[`--client-ca-file=${folder}/ca.crt`, '--enable-priority-and-fairness=false'],
    // The reference does not serve these policies.
    ...['--disable-admission-plugins=MutatingAdmissionPolicy', ...flags],
  ]);
  reference.runBeside([
    ...['etcd', `--data-dir=${folder}/custom-etcd`, `--listen-client-urls=${etcd}`, `--advertise-client-urls=${etcd}`],
    ...[`--listen-peer-urls=${peer}`, `--initial-advertise-peer-urls=${peer}`, `--initial-cluster=default=${peer}`],
  ]);

  const url = `https://127.0.0.1:${port}`;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const connection = new Connection({ url, pki });
    const answer = await connection.request('GET', '/readyz').catch(() => undefined);
    connection.close();
    if (answer?.status === 200) return passOn(reference, (path) => (isCustomPath(path) ? url : undefined));
  }
  throw new ParityError(`${program} did not start:\n${readFileSync(join(folder, 'log'), 'utf8').slice(-1000)}`);
}
