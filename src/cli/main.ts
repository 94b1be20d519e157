import { setFlagsFromString } from 'node:v8';
import { parseCommandLine } from '../config/flags/command-line.ts';
import { optionsFromFlags } from '../config/flags/flag-options.ts';
import { loggerFromFlags } from '../config/flags/log-flags.ts';
import { parseFlags } from '../config/flags/pflag.ts';
import { defaultRelease } from '../config/flags/release-flag.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import { describeFault, textLogger } from '../observability/log.ts';
import { Catalog } from '../releases/catalog.ts';
import { gitVersionOf, keelsonVersion } from '../releases/version.ts';
import { type Server, startServer } from '../server/server.ts';
import { backup, restore } from './backup.ts';
import { writeEnvtestFolder } from './envtest/folder.ts';
import { helpFor } from './help.ts';
import { MIGRATE_FLAGS, migrate } from './migrate.ts';
import { up } from './up.ts';

async function start([command, ...rest]: string[]): Promise<Pick<Server, 'stop'>> {
  // A person is reading: the line to export says that it has started, and only faults are logged.
  if (command === 'up') return up(rest, { ...textLogger((line) => process.stderr.write(line)), info() {} });
  // What the scripts of `keelson envtest` run.
  if (command === 'envtest-etcd') return import('./envtest/etcd.ts').then(({ standInForEtcd }) => standInForEtcd(rest));
  if (command === 'envtest-apiserver')
    return import('./envtest/apiserver.ts').then(({ startForEnvtest }) => startForEnvtest(rest));
  if (!command?.startsWith('-')) throw new StartError(`unknown command ${quote(command ?? '')}: see keelson --help`);
  const flags = await parseCommandLine([command, ...rest], process.env);
  return startServer(optionsFromFlags(flags, loggerFromFlags(flags)));
}

async function main(args: string[]): Promise<void> {
  const help = helpFor(args);
  if (help) return void process.stdout.write(help);
  if (args.some((each) => /^--version(?:=(?:true|raw))?$/.test(each)))
    return void process.stdout.write(
      `keelson ${keelsonVersion()} (Kubernetes ${gitVersionOf(new Catalog(defaultRelease()))})\n`,
    );

  if (args[0] === 'envtest') return writeEnvtestFolder(args.slice(1));

  if (args[0] === 'check') return (await import('./check.ts')).check(args.slice(1));

  // LevelDB takes no mode for the files that it makes.
  process.umask(0o077);
  if (args[0] === 'backup') return backup(args.slice(1));
  if (args[0] === 'inspect') return (await import('./inspect.ts')).inspect(args.slice(1));
  if (args[0] === 'restore') return restore(args.slice(1));
  if (args[0] === 'migrate')
    return migrate(
      parseFlags(MIGRATE_FLAGS, args.slice(1)),
      textLogger((line) => process.stderr.write(line)),
    );
  const starting = start(args);
  const stop = (): void => {
    // A second signal does not wait.
    for (const signal of SIGNALS) process.removeListener(signal, stop).once(signal, () => process.exit(1));
    starting.then((server) => server.stop()).then(() => process.exit(), fail);
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  await starting;
  tuneV8();
}

/** Not before the start is over: once a flag changes, Node compiles its own modules without their cache. */
function tuneV8(): void {
  // The young generation is so small that waking other threads to collect it costs more than it saves.
  setFlagsFromString('--no-parallel-scavenge');
  // Full collections are the longest pauses, and the heap is the smaller part of memory.
  setFlagsFromString('--heap-growing-percent=300');
  // Requests run much code a few times each. Compiling it with all that V8 would inline or copy costs more than it saves.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=150');
  setFlagsFromString('--no-turbo-inline-array-builtins');
  setFlagsFromString('--no-turbo-loop-peeling');
  // With Node's 8 kB, most answers would need a buffer of their own, which costs more than filling it.
  Buffer.poolSize = 64 << 10;
}

const SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** A cause that the user can mend gets one line. Anything else is a fault of keelson, and its stack helps to find it. */
function fail(error: unknown): never {
  const isExpected = error instanceof StartError || (error instanceof Error && 'syscall' in error);
  process.stderr.write(`keelson: ${isExpected ? messageOf(error).replace(/\s*\n\s*/g, ' ') : describeFault(error)}\n`);
  process.exit(1);
}

// A reader that goes away, as `head` does, must not end the server.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
main(process.argv.slice(2)).catch(fail);
