import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { readCertificates, readKeyPair } from '../config/credentials.ts';
import { settingsFromFlags } from '../config/flags/api-flags.ts';
import { boolean, type FlagValues, integer, parseFlags, repeated, text } from '../config/flags/pflag.ts';
import { RELEASE_FLAG } from '../config/flags/release-flag.ts';
import { SERVER_FLAGS } from '../config/flags/server-flags.ts';
import type { Source } from '../config/read-source.ts';
import {
  generatePki,
  kubeconfigOf,
  LOCAL_SETTINGS,
  LOOPBACK,
  localOptions,
  type PkiFile,
} from '../local/local-cluster.ts';
import type { Logger } from '../observability/log.ts';
import { type Server, startServer } from '../server/server.ts';
import { exportLine } from './shell-word.ts';

export const UP_FLAGS = {
  dir: text('The folder for the data, the keys and the kubeconfig.', '.keelson'),
  port: integer(
    0,
    65535,
  )("The port on 127.0.0.1; 0 is any. By default the folder's last one or 6443, or any if that is taken."),
  apply: repeated('A manifest, or a folder of them, to apply before the server is ready. It can be repeated.'),
  housekeeping: boolean(SERVER_FLAGS.housekeeping.help, 'true'),
  ...RELEASE_FLAG,
};

/** The folder appears whole or not at all, however this is interrupted. */
async function ensurePki(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const { files } = await generatePki();
  const draft = await mkdtemp(`${folder}-`);
  await Promise.all(
    Object.entries(files).map(([name, pem]) => writeFile(join(draft, name), pem, { mode: 0o600, flush: true })),
  );
  await rename(draft, folder).catch(async (error: unknown) => {
    await rm(draft, { recursive: true });
    if (!existsSync(folder)) throw error;
  });
}

async function lastPort(kubeconfig: string): Promise<number | undefined> {
  if (!existsSync(kubeconfig)) return undefined;
  return Number(/server: https:\/\/127\.0\.0\.1:(\d+)/.exec(await readFile(kubeconfig, 'utf8'))?.[1]) || undefined;
}

export async function up(flags: FlagValues<typeof UP_FLAGS>, log: Logger): Promise<Server> {
  const manifests = flags.apply && (await (await import('../local/manifests/read.ts')).readManifests(flags.apply));
  const folder = resolve(flags.dir);
  const kubeconfig = join(folder, 'kubeconfig');
  const pki = (file: PkiFile): Source => ({ path: join(folder, 'pki', file) });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await ensurePki(join(folder, 'pki'));
  const ca = readCertificates(pki('ca.crt'), 'the CA');
  const admin = readKeyPair({ certificate: pki('admin.crt'), key: pki('admin.key') }, 'admin');

  const ports = flags.port === undefined ? [(await lastPort(kubeconfig)) ?? 6443, 0] : [flags.port];
  const settings = settingsFromFlags(parseFlags(SERVER_FLAGS, LOCAL_SETTINGS));
  const local = localOptions({ log, ports, dataDir: join(folder, 'data'), settings, pki });
  const server = await startServer({
    ...local,
    release: flags['emulated-version'],
    forcesDowngrade: flags['force-downgrade'],
    housekeeping: flags.housekeeping,
  });
  if (manifests) await (await import('../local/manifests/apply.ts')).applyManifests(server.core, manifests);
  await writeFile(`${kubeconfig}.new`, kubeconfigOf(server.port, ca, admin), { mode: 0o600 });
  await rename(`${kubeconfig}.new`, kubeconfig);
  process.stdout.write(
    `keelson is ready at https://${LOOPBACK}:${server.port}. To use it, run:\n\n${exportLine('KUBECONFIG', kubeconfig)}\n`,
  );
  return server;
}
