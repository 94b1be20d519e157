import { StartError } from '../../machinery/errors/start-error.ts';
import type { ServerFlags } from './flag-options.ts';
import { parseFlags, splitFlags, text } from './pflag.ts';
import { SERVER_FLAGS } from './server-flags.ts';

/** What `keelson FLAGS` takes. Parsing, `--help` and docs/flags.md all come from here. */
export const COMMAND_LINE_FLAGS = {
  'flags-from': text(
    "The manifest of kube-apiserver's static pod, whose flags are taken. A flag on the command line replaces the pod's.",
  ),
  ...SERVER_FLAGS,
};

/** Throws a StartError that names the flag. */
export async function parseCommandLine(args: readonly string[], environment: NodeJS.ProcessEnv): Promise<ServerFlags> {
  const own = parseFlags(COMMAND_LINE_FLAGS, args);
  const path = own['flags-from'];
  if (path === undefined) return own;
  const { readStaticPodFlags } = await import('./static-pod.ts');
  const inPod = readStaticPodFlags(path, environment);
  const replaced = new Set(splitFlags(COMMAND_LINE_FLAGS, args).map(([name]) => name));
  try {
    const kept = splitFlags(SERVER_FLAGS, inPod).filter(([name]) => !replaced.has(name));
    return parseFlags(COMMAND_LINE_FLAGS, [...kept.map(([name, value]) => `--${name}=${value}`), ...args]);
  } catch (error) {
    throw error instanceof StartError ? new StartError(`${path}: ${error.message}`) : error;
  }
}
