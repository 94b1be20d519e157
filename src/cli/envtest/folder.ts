// A folder for KUBEBUILDER_ASSETS, in which controller-runtime looks for etcd, kube-apiserver and kubectl.
import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { parseFlags } from '../../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../config/flags/server-flags.ts';
import { checkNodeChoices } from '../../local/nodes.ts';
import { StartError } from '../../machinery/errors/start-error.ts';
import { CLUSTER_FLAGS, divideFlags } from '../cluster-flags.ts';
import { shellWord } from '../shell-word.ts';

const HEADER = '#!/bin/sh\n# Written by keelson envtest.\n';

/** controller-runtime runs each with --help first, and passes some old flags only if it finds them there. */
const scriptOf = (command: readonly string[], flags: readonly string[]): string => `${HEADER}if [ "$1" = --help ]; then
  echo 'This runs keelson. See: keelson --help'
  exit 0
fi
exec ${[...command.map(shellWord), '"$@"', ...flags.map(shellWord)].join(' ')}
`;

async function linkKubectl(folder: string): Promise<void> {
  const link = join(folder, 'kubectl');
  if (existsSync(link)) return;
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((each) => each !== '')
    .map((each) => resolve(each, 'kubectl'))
    .find((path) => existsSync(path));
  // A link to a kubectl that has gone.
  await rm(link, { force: true });
  if (found) await symlink(found, link);
  else process.stderr.write(`There is no kubectl on the PATH. If a suite runs one, put it in ${folder}.\n`);
}

export async function writeEnvtestFolder([dir, ...flags]: readonly string[]): Promise<void> {
  if (!dir || dir.startsWith('-')) throw new StartError('envtest needs a folder to write: keelson envtest DIR [FLAGS]');
  const { own, server } = divideFlags(CLUSTER_FLAGS, flags);
  parseFlags(SERVER_FLAGS, server);
  await checkNodeChoices(own);
  const folder = resolve(dir);
  const keelson = [process.execPath, await realpath(process.argv[1] ?? '')];
  const scripts = new Map([
    [join(folder, 'etcd'), scriptOf([...keelson, 'envtest-etcd'], [])],
    [join(folder, 'kube-apiserver'), scriptOf([...keelson, 'envtest-apiserver'], flags)],
  ]);
  await mkdir(folder, { recursive: true });
  for (const path of scripts.keys()) {
    if (lstatSync(path, { throwIfNoEntry: false }) && (await readFile(path)).indexOf(HEADER) !== 0)
      throw new StartError(`${path} was not written by keelson, so it is left alone: choose another folder`);
  }
  for (const [path, script] of scripts) await writeFile(path, script, { mode: 0o755 });
  await linkKubectl(folder);
  process.stdout.write(`export KUBEBUILDER_ASSETS=${shellWord(folder)}\n`);
}
