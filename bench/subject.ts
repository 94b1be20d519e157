// An API server that `serve`, a script of the shared tools, runs on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

export type Call = (method: string, path: string, body?: string) => Promise<{ status: number; bytes: Buffer }>;

export interface Subject {
  readonly readyMs: number;
  /** Each is a connection of its own. Without a token it is the admin's. */
  connect(token?: string): Call;
  /** Of the server and its etcd. `VmRSS` is what is resident now, and `VmHWM` the most that has been. */
  megabytes(field: 'VmRSS' | 'VmHWM'): number;
  stop(): Promise<unknown>;
}

/** `args` follow the folder on the command line of `serve`. A folder that was used before keeps its data. */
export async function startSubject(shared: string, folder: string, args: readonly string[]): Promise<Subject> {
  const child = spawn(join(shared, 'reference/serve'), [folder, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const isReady = await Promise.race([once(child.stdout, 'data').then(() => true), exited.then(() => false)]);
  if (!isReady) throw new Error(`the server did not start: see ${folder}`);
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const closers: (() => void)[] = [];

  return {
    readyMs: Number(read('ready-ms')),
    connect(token) {
      const admin = { cert: read('pki/admin.crt'), key: read('pki/admin.key') };
      const credentials = { ca: read('pki/ca.crt'), ...(token ? {} : admin) };
      const identity = token ? { authorization: `Bearer ${token}` } : {};
      const session = connect(`https://127.0.0.1:${read('port')}`, { ...credentials, maxSessionMemory: 1000 });
      closers.push(() => session.destroy());
      return async (method, path, body) => {
        const type = method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json';
        const stream = session.request({ ':method': method, ':path': path, 'content-type': type, ...identity });
        if (body) stream.end(body);
        const [[headers], bytes] = await Promise.all([once(stream, 'response'), buffer(stream)]);
        return { status: headers[':status'], bytes };
      };
    },
    megabytes: (field) =>
      ['server.pid', 'etcd.pid']
        .filter((name) => existsSync(join(folder, name)))
        .map((name) => readFileSync(`/proc/${read(name)}/status`, 'utf8'))
        .reduce((sum, status) => sum + Number(status.match(`${field}:\\s+(\\d+)`)?.[1]) / 1024, 0),
    stop() {
      for (const close of closers) close();
      child.kill();
      return exited;
    },
  };
}
