// A server under measurement, on loopback, with all its files in a temporary folder. It needs Linux's /proc.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generatePki, type Pki } from '../src/local/local-cluster.ts';
import { Client } from './client.ts';
import { LightClient } from './light-client.ts';

const PATIENCE_MS = 300_000;

/** `both` is the server and its etcd, and `all` adds the programs that run beside them. */
type Processes = 'server' | 'etcd' | 'both' | 'all';

export interface Choice {
  /** Before the flags. */
  readonly command: readonly string[];
  readonly onEtcd: boolean;
  readonly flags?: readonly string[];
  /** More flags, which name files of the subject's folder. */
  flagsFor?(folder: string): readonly string[];
}

export const keelson = (onEtcd = false): Choice => ({ command: [resolve('dist/keelson.js')], onEtcd });

export const isOnPath = (program: string): boolean => spawnSync(program, ['--version']).status === 0;

/** Absent unless both it and etcd are on the PATH. */
export const reference = (): Choice | undefined =>
  isOnPath('kube-apiserver') && isOnPath('etcd') ? { command: ['kube-apiserver'], onEtcd: true } : undefined;

/** Such as `1.34`. */
export const releaseOf = ({ command: [program = ''] }: Choice): string =>
  /v(1\.\d+)/.exec(spawnSync(program, ['--version'], { encoding: 'utf8' }).stdout)?.[1] ?? '';

const threadMs = (pid: number | undefined, thread: number | string | undefined): number =>
  Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10) / 1e6;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Tokens are signed with RSA, as under kubeadm. */
async function pkiWithRsaAccountKey(): Promise<Pki> {
  const pki = await generatePki();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { ...pki, files: { ...pki.files, 'sa.key': String(privateKey.export({ type: 'pkcs1', format: 'pem' })) } };
}

export class Subject {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
  url = '';
  /** From the last launch until `/readyz` passed. */
  readyMs = 0;
  private flags: string[] = [];
  private etcdUrl: string | undefined;
  private etcd: ChildProcess | undefined;
  private server: ChildProcess | undefined;
  private readonly others: ChildProcess[] = [];
  private clients: { close(): void }[] = [];

  private constructor(
    readonly choice: Choice,
    readonly pki: Pki,
  ) {}

  /** Runs `work` on a new server, and leaves nothing behind. It shares the keys and the etcd of `peer`. */
  static async run<T>(choice: Choice, work: (subject: Subject) => Promise<T>, peer?: Subject): Promise<T> {
    const subject = new Subject(choice, peer?.pki ?? (await pkiWithRsaAccountKey()));
    subject.etcdUrl = peer?.etcdUrl;
    try {
      await subject.prepare();
      await subject.launch();
      return await work(subject);
    } finally {
      for (const other of subject.others) await subject.end(other);
      await subject.end(subject.server);
      await subject.end(subject.etcd);
      rmSync(subject.folder, { recursive: true });
    }
  }

  /** Without a token it is the admin's. */
  connect(token?: string): Client {
    const read = (name: string): Buffer => readFileSync(join(this.folder, name));
    const client = token
      ? new Client(this.url, { ca: read('ca.crt') }, { authorization: `Bearer ${token}` })
      : new Client(this.url, { ca: read('ca.crt'), cert: read('admin.crt'), key: read('admin.key') });
    this.clients.push(client);
    return client;
  }

  connectLightly(token: string): LightClient {
    const client = new LightClient(this.url, readFileSync(join(this.folder, 'ca.crt')), token);
    this.clients.push(client);
    return client;
  }

  async restart(): Promise<void> {
    await this.end(this.server);
    await this.launch();
  }

  /** `VmRSS` is what is resident now, and `VmHWM` the most that has been. */
  megabytes(field: 'VmRSS' | 'VmHWM', processes: Processes = 'both'): number {
    const read = (pid: number): number =>
      Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)?.[1]);
    return this.pids(processes).reduce((sum, pid) => sum + read(pid) / 1024, 0);
  }

  /** Of all their threads. `/proc/PID/stat` counts only in hundredths of a second. */
  cpuMs(processes: Processes = 'both'): number {
    const threads = this.pids(processes).flatMap((pid) =>
      readdirSync(`/proc/${pid}/task`).map((thread) => threadMs(pid, thread)),
    );
    return threads.reduce((sum, each) => sum + each, 0);
  }

  /** The processor time of the server's one thread of JavaScript. */
  threadMs(): number {
    return threadMs(this.server?.pid, this.server?.pid);
  }

  /** Runs another program for as long as the server. */
  runBeside(command: readonly string[]): void {
    this.others.push(this.spawn(command));
  }

  private pids(processes: Processes): number[] {
    const { server, etcd, others } = this;
    const children = { server: [server], etcd: [etcd], both: [server, etcd], all: [server, etcd, ...others] };
    return children[processes].flatMap((child) => child?.pid ?? []);
  }

  private async prepare(): Promise<void> {
    const { folder } = this;
    for (const [name, pem] of Object.entries(this.pki.files)) writeFileSync(join(folder, name), pem);
    const port = await freePort();
    this.url = `https://127.0.0.1:${port}`;
    if (this.choice.onEtcd) this.etcdUrl ??= await this.startEtcd();
    this.flags = [
      this.etcdUrl ? `--etcd-servers=${this.etcdUrl}` : `--data-dir=${folder}/data`,
      ...['--bind-address=127.0.0.1', `--secure-port=${port}`, '--advertise-address=192.0.2.1'],
      ...[`--tls-cert-file=${folder}/apiserver.crt`, `--tls-private-key-file=${folder}/apiserver.key`],
      ...[`--client-ca-file=${folder}/ca.crt`, '--service-account-issuer=https://kubernetes.default.svc'],
      ...[`--service-account-key-file=${folder}/sa.key`, `--service-account-signing-key-file=${folder}/sa.key`],
      ...['--authorization-mode=Node,RBAC', '--enable-admission-plugins=NodeRestriction'],
      ...['--service-cluster-ip-range=127.96.0.0/16', ...(this.choice.flags ?? [])],
      ...(this.choice.flagsFor?.(folder) ?? []),
    ];
  }

  private async startEtcd(): Promise<string> {
    const [url, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.etcd = this.spawn([
      'etcd',
      `--data-dir=${this.folder}/etcd`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
    ]);
    await this.until(this.etcd, async () => (await fetch(`${url}/health`)).ok);
    return url;
  }

  private async launch(): Promise<void> {
    const began = performance.now();
    this.server = this.spawn([...this.choice.command, ...this.flags]);
    await this.until(this.server, async () => (await this.connect().call('GET', '/readyz')).status === 200);
    this.readyMs = performance.now() - began;
  }

  private spawn([program = '', ...args]: readonly string[]): ChildProcess {
    const log = openSync(join(this.folder, 'log'), 'a');
    return spawn(program, args, { stdio: ['ignore', log, log] });
  }

  private async until(child: ChildProcess, isReady: () => Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; child.exitCode === null && Date.now() < deadline; await sleep(10))
      if (await isReady().catch(() => false)) return;
    throw new Error(
      `${child.spawnfile} did not start:\n${readFileSync(join(this.folder, 'log'), 'utf8').slice(-1000)}`,
    );
  }

  private async end(child: ChildProcess | undefined): Promise<void> {
    for (const client of this.clients.splice(0)) client.close();
    if (child?.exitCode === null && child.kill()) await once(child, 'exit');
  }
}

/** Prints keelson's figures, which are all costs, and where there is a reference, how many times lower they are. */
export function compare(ours: Record<string, number>, theirs: Record<string, number> | undefined): void {
  const round = (value: number): number => Number(value.toPrecision(3));
  const rows = Object.entries(ours).map(([name, cost]) => {
    const other = theirs?.[name];
    return [
      name,
      { keelson: round(cost), ...(other && { 'kube-apiserver': round(other), ratio: round(other / cost) }) },
    ];
  });
  console.table(Object.fromEntries(rows));
  if (!theirs) console.log('With kube-apiserver and etcd on the PATH, this gives ratios too.');
}

/** Prints whether a claim holds, and makes the run fail if not. */
export function claim(holds: boolean, what: string): void {
  console.log(`${holds ? 'holds' : 'FAILS'}: ${what}`);
  if (!holds) process.exitCode = 1;
}
