// Runs the programs that the suites are built and run with.
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';

const LONGEST_RUN_MS = 30 * 60_000;
const MOST_OUTPUT = 64 << 20;
const SHOWN_OUTPUT = 4000;

export const KEELSON = resolve('dist/keelson.js');
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'keelson-tools', 'suites');

type Command = readonly string[];

/** A process, and what it has written. Leaving its `await using` block ends it. */
export class Program {
  output = '';
  /** Resolves to whether it succeeded. */
  readonly ended: Promise<boolean>;
  private readonly child: ChildProcess;

  constructor([program = '', ...args]: Command, options: SpawnOptions = {}) {
    this.child = spawn(program, args, { timeout: LONGEST_RUN_MS, killSignal: 'SIGKILL', ...options, stdio: 'pipe' });
    const keep = (text: string): void => {
      if (this.output.length < MOST_OUTPUT) this.output += text;
    };
    for (const stream of [this.child.stdout, this.child.stderr]) stream?.setEncoding('utf8').on('data', keep);
    this.ended = once(this.child, 'close').then(
      ([code]) => code === 0,
      (error: Error) => {
        keep(error.message);
        return false;
      },
    );
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  get lastOutput(): string {
    return this.output.slice(-SHOWN_OUTPUT);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}

/** Resolves to its output, and rejects unless it succeeds. */
export async function must(command: Command, options?: SpawnOptions): Promise<string> {
  const program = new Program(command, options);
  if (await program.ended) return program.output;
  throw new Error(`${command.join(' ')} failed:\n${program.lastOutput}`);
}

/** The folder that `build` filled. It is built again when `manifest`, which pins its versions, or `choices` change. */
export async function cached(
  source: string,
  manifest: string,
  build: (folder: string) => Promise<unknown>,
  choices: readonly string[] = [],
): Promise<string> {
  const hash = createHash('sha256')
    .update(await readFile(join(source, manifest)))
    .update(choices.join());
  const folder = join(CACHE, `${basename(source)}-${hash.digest('hex').slice(0, 12)}`);
  if (existsSync(join(folder, 'complete'))) return folder;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await build(folder);
  await writeFile(join(folder, 'complete'), '');
  return folder;
}

export async function temporaryFolder(): Promise<AsyncDisposable & { readonly path: string }> {
  const path = await mkdtemp(join(tmpdir(), 'keelson-suites-'));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}
