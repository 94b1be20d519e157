// `keelson check`: what a start with these flags would meet. Import this on demand.
import { COMMAND_LINE_FLAGS } from '../config/flags/command-line.ts';
import { optionsFromFlags } from '../config/flags/flag-options.ts';
import { parseFlags, splitFlags } from '../config/flags/pflag.ts';
import { readStaticPodFlags } from '../config/flags/static-pod.ts';
import type { Options } from '../config/options.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { type Logger, silentLogger } from '../observability/log.ts';
import { surveyEtcd, tryFiles } from '../server/trial.ts';

const MAX_LISTED_KEYS = 20;
/** These two cover the peaks in docs/performance.md, of a small cluster and of the largest. */
const BASE_MB = 260;
const MB_FOR_EACH_OF_JSON = 1.5;

type Use = ReturnType<typeof splitFlags>[number];

/** Prints each finding once. */
class Report {
  problems = 0;
  private readonly said = new Set<string>();
  readonly log: Logger;

  constructor() {
    const note = (message: string, fields: object = {}): void =>
      void this.say(`Warning: ${[message, ...Object.values(fields)].join(': ')}`);
    this.log = { ...silentLogger, warn: note, error: note };
  }

  say(text: string): boolean {
    const line = text.replace(/\s*\n\s*/g, ' ');
    if (this.said.has(line)) return false;
    this.said.add(line);
    process.stdout.write(`${line}\n`);
    return true;
  }

  /** Anything but a StartError is a fault of keelson, and is thrown again. */
  problem(error: unknown): void {
    if (!(error instanceof StartError)) throw error;
    if (this.say(`Problem: ${error.message}`)) this.problems++;
  }
}

const asArgument = ([name, value]: Use): string => `--${name}=${value}`;

/** Unlike a start, this goes on after an unknown flag. */
function usesIn(args: readonly string[], report: Report): Use[] {
  const uses: Use[] = [];
  for (let at = 0; at < args.length; at++) {
    const [argument = '', next] = args.slice(at);
    try {
      // A flag that needs the next argument as its value gives one use for both.
      const [use, other] = splitFlags(COMMAND_LINE_FLAGS, argument === '--' ? [] : [argument, '--v=0']);
      const takesNext = argument !== '' && use && !other;
      if (takesNext) at++;
      uses.push(...splitFlags(COMMAND_LINE_FLAGS, takesNext && next !== undefined ? [argument, next] : [argument]));
    } catch (error) {
      report.problem(error);
    }
  }
  return uses;
}

/** Those that would be taken. */
function checkFlags(args: readonly string[], report: Report): Use[] {
  const own = usesIn(args, report);
  const manifest = own.findLast(([name]) => name === 'flags-from')?.[1];
  const inPod = manifest === undefined ? [] : usesIn(readStaticPodFlags(manifest, process.env), report);
  return [...inPod.filter(([name]) => !own.some(([other]) => other === name)), ...own].filter((use) => {
    const [name, , { effect, help }] = use;
    try {
      parseFlags(COMMAND_LINE_FLAGS, [asArgument(use)]);
    } catch (error) {
      report.problem(error);
      return false;
    }
    if (effect === 'none') report.say(help.replace('No effect:', `No effect: --${name}:`));
    return true;
  });
}

const optionsOf = (uses: readonly Use[], log: Logger): Options =>
  optionsFromFlags(parseFlags(COMMAND_LINE_FLAGS, uses.map(asArgument)), log);

/** A start ends at its first bad file, so it is tried again without that one. */
async function checkFiles(all: readonly Use[], report: Report): Promise<void> {
  for (let uses = all; ; ) {
    try {
      // Warnings could come from what has been left out.
      return await tryFiles(optionsOf(uses, uses === all ? report.log : silentLogger));
    } catch (error) {
      const rest = uses.filter(([, value]) => !(error as Error).message.includes(` in ${value}: `));
      const namesFile = rest.length < uses.length;
      if (namesFile || uses === all || !(error instanceof StartError)) report.problem(error);
      if (!namesFile) return void report.say('Other files may have problems too: check again once these are mended.');
      uses = rest;
    }
  }
}

async function checkEtcd(options: Options, report: Report): Promise<void> {
  if (!options.storage.etcd) return void report.say('The data folder is not read.');
  const surveys = await surveyEtcd(options);
  const unreadable = surveys.flatMap((each) => each.unreadable);
  for (const [path, why] of unreadable.slice(0, MAX_LISTED_KEYS))
    report.problem(new StartError(`cannot read ${path}: ${why}`));
  if (unreadable.length > MAX_LISTED_KEYS)
    report.problem(new StartError(`cannot read ${unreadable.length - MAX_LISTED_KEYS} more values`));
  const unserved = surveys.flatMap((each) => [...each.unserved]);
  if (unserved.length > 0) report.say(`Warning: etcd holds what this release does not serve: ${unserved.join(', ')}`);
  const objects = surveys.reduce((sum, each) => sum + each.objects, 0);
  if (objects + unreadable.length === 0)
    report.say('Warning: etcd holds no cluster. If it should, check --etcd-servers and --etcd-prefix.');
  const megabytes = surveys.reduce((sum, each) => sum + each.jsonBytes, 0) / 1e6;
  report.say(`etcd holds ${objects} readable objects, which are ${megabytes.toFixed(1)} MB of JSON.`);
  report.say(`Allow about ${Math.round((BASE_MB + MB_FOR_EACH_OF_JSON * megabytes) / 10) * 10} MB of memory.`);
}

/** Rejects with a StartError if it has found a problem. */
export async function check(args: readonly string[]): Promise<void> {
  const report = new Report();
  const uses = checkFlags(args, report);
  try {
    const options = optionsOf(uses, report.log);
    report.say(`It would serve Kubernetes ${options.release}.`);
    await checkFiles(uses, report);
    await checkEtcd(options, report);
  } catch (error) {
    report.problem(error);
    report.say('The stored objects have not been checked.');
  }
  if (report.problems > 0) throw new StartError(`found ${report.problems} problem${report.problems > 1 ? 's' : ''}`);
  report.say('No problem was found.');
}
