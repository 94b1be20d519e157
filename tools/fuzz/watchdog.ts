// Ends a target's process if it hangs or grows. A process that is stuck in a loop cannot do that itself.
import { type ChildProcess, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { HANG_SECONDS, RESIDENT_MIB } from './limits.ts';

const LOOK_EVERY_SECONDS = 0.5;

function usageOf(pid: number | undefined): { seconds: number; residentMiB: number; isWaiting: boolean } {
  const { stdout, error } = spawnSync('ps', ['-o', 'time=,rss=,state=', '-p', String(pid)], { encoding: 'utf8' });
  if (error) throw error;
  const [time = '', kibibytes = '0', state = ''] = stdout.trim().split(/\s+/);
  const seconds = time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  return { seconds, residentMiB: Number(kibibytes) / 1024, isWaiting: /^[SI]/.test(state) };
}

/** Resolves when the process has ended, to what was wrong if anything was. */
export async function watch(child: ChildProcess, currentInput: () => number): Promise<string | undefined> {
  let stuck = { input: Number.NaN, since: 0, waited: 0 };
  function look(): string | undefined {
    const input = currentInput();
    const { seconds, residentMiB, isWaiting } = usageOf(child.pid);
    if (input !== stuck.input) stuck = { input, since: seconds, waited: 0 };
    stuck.waited = isWaiting ? stuck.waited + LOOK_EVERY_SECONDS : 0;
    if (residentMiB > RESIDENT_MIB) return `it took more than ${RESIDENT_MIB} MiB`;
    if (seconds - stuck.since > HANG_SECONDS) return `it worked on one input for ${HANG_SECONDS} s`;
    return stuck.waited > HANG_SECONDS ? `it waited on one input for ${HANG_SECONDS} s` : undefined;
  }

  let fault: string | undefined;
  const timer = setInterval(() => {
    fault ??= look();
    if (fault) child.kill('SIGKILL');
  }, LOOK_EVERY_SECONDS * 1000);
  const [code, signal] = await once(child, 'exit').finally(() => clearInterval(timer));
  return fault ?? (code === 0 ? undefined : `it ended with ${signal ?? `status ${code}`}`);
}
