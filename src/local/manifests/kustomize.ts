import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const LIMITS = { maxBuffer: 256 << 20, timeout: 120_000 };

/** The text that a kustomization builds, by the first of the two programs that is on the PATH. */
export async function kustomize(folder: string): Promise<string> {
  for (const [program, command] of BUILDERS) {
    try {
      return (await promisify(execFile)(program, [command, resolve(folder)], LIMITS)).stdout;
    } catch (error) {
      const { code, stderr } = error as { code?: unknown; stderr?: string };
      if (code !== 'ENOENT')
        throw new StartError(`${program} cannot build ${folder}: ${stderr?.trim() || messageOf(error)}`);
    }
  }
  throw new StartError(
    `${folder} is a kustomization, and there is neither kustomize nor kubectl on the PATH to build it`,
  );
}
