import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Its input closes when its parent ends, however that happens. A service manager signals both. */
const PROGRAM = `
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
process.stdin.on('close', () => require('node:fs').rmSync(process.argv[1], { force: true })).resume();
console.log('ready');
`;

/**
 * A backup holds Secrets, so its draft must not outlast a command that is killed. Another process deletes the file at
 * `path` once this one ends, or calls the function that this resolves to.
 */
export async function guardDraft(path: string): Promise<() => void> {
  const guard = spawn(process.execPath, ['--input-type=commonjs', '--eval', PROGRAM, '--', path], {
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await Promise.race([once(guard.stdout, 'data'), once(guard, 'exit')]);
  if (guard.exitCode !== null || guard.signalCode) throw new Error('the process that guards the draft did not start');
  return () => guard.stdin.destroy();
}
