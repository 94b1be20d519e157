// An API server as a process of its own, started by its flags: the built keelson, or a kube-apiserver.
import { generateKeyPairSync } from 'node:crypto';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { connect } from './client.ts';
import { freePorts, restartable } from './etcd.ts';
import { pki, scratchFolder } from './server.ts';

const accountKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
  type: 'pkcs1',
  format: 'pem',
});

/** `command` is a program, or a list of one and its first arguments. */
export async function serverProcess(command, flags) {
  const [program, ...first] = [command].flat();
  const folder = scratchFolder();
  for (const [name, pem] of Object.entries({ ...pki.files, 'sa.key': accountKey }))
    writeFileSync(join(folder, name), pem);
  const [port] = await freePorts(1);
  const log = openSync(join(folder, 'log'), 'a');
  const process = restartable(
    program,
    [
      ...first,
      ...['--bind-address=127.0.0.1', `--secure-port=${port}`, `--client-ca-file=${folder}/ca.crt`],
      ...[`--tls-cert-file=${folder}/apiserver.crt`, `--tls-private-key-file=${folder}/apiserver.key`],
      ...[`--service-account-key-file=${folder}/sa.key`, `--service-account-signing-key-file=${folder}/sa.key`],
      ...['--service-account-issuer=https://kubernetes.default.svc', '--authorization-mode=RBAC', ...flags],
    ],
    ['ignore', log, log],
  );
  let current = null;
  onTestFinished(() => current?.close());
  /** The admin's, on a new connection if the last has ended. */
  function client() {
    if (!current || current.session.closed || current.session.destroyed)
      current = connect(port, pki.files['ca.crt'], {
        certificate: pki.files['admin.crt'],
        key: pki.files['admin.key'],
      });
    return current;
  }
  const ready = () => vi.waitFor(() => client().must.get('/readyz'), { timeout: 60_000, interval: 100 });
  await ready();
  return { ...process, port, client, ready, log: () => readFileSync(join(folder, 'log'), 'utf8') };
}
