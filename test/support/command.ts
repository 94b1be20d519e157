// The built command, as its users run it.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { connect } from './client.ts';

export const KEELSON = fileURLToPath(new URL('../../dist/keelson.js', import.meta.url));

export const run = (...args) => spawnSync(process.execPath, [KEELSON, ...args], { encoding: 'utf8', timeout: 20_000 });

/** Runs `keelson up` until the test ends. The result is the admin's client. */
export const up = (dir, ...args) => upUnder([], dir, ...args);

/** `wrapper` is a command that ends by executing its remaining arguments. */
export async function upUnder(wrapper, dir, ...args) {
  const [program, ...rest] = [...wrapper, process.execPath, KEELSON, 'up', '--dir', dir, ...args];
  const child = spawn(program, rest, {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const stop = (signal) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop('SIGKILL'));
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.startsWith('export ')) continue;
    const read = (file) => readFileSync(join(dir, file), 'utf8');
    const port = Number(/127\.0\.0\.1:(\d+)/.exec(read('kubeconfig'))[1]);
    const admin = connect(port, read('pki/ca.crt'), { certificate: read('pki/admin.crt'), key: read('pki/admin.key') });
    onTestFinished(admin.close);
    return { ...admin, port, line, stop, pid: child.pid };
  }
  throw new Error('keelson up did not start');
}
