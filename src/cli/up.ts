import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { readCertificates, readKeyPair } from '../config/credentials.ts';
import { loggerFromFlags } from '../config/flags/log-flags.ts';
import { checkNamespace, furnish } from '../local/furnish.ts';
import { kubeconfigOf } from '../local/local-cluster.ts';
import { optionsOver, whereToFind } from '../local/local-options.ts';
import { LocalServices, servingPairFor } from '../local/local-services.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { Logger } from '../observability/log.ts';
import type { Server } from '../server/server.ts';
import type { Identity } from '../testing/api.ts';
import { credentialOf, namespaceOf } from '../testing/identity.ts';
import { divideFlags, startCluster } from './cluster-flags.ts';
import { lastPort, writeKubeconfig } from './kubeconfig-file.ts';
import { replaceFile } from './replace-file.ts';
import { exportLine } from './shell-word.ts';
import { UP_FLAGS } from './up-flags.ts';
import { openKeys } from './up-keys.ts';

const has = (args: readonly string[], ...names: string[]): boolean =>
  args.some((each) => names.some((name) => each.startsWith(`--${name}=`)));

/** A name is its user's text, so it is escaped, and cannot lead out of the folder. */
const fileOf = (identity: Identity): string =>
  'user' in identity
    ? `users/${encodeURIComponent(identity.user)}.kubeconfig`
    : `serviceaccounts/${identity.serviceAccount.split('/').map(encodeURIComponent).join('_')}.kubeconfig`;

/** `quiet` is the log unless a flag asks for another. */
export async function up(args: readonly string[], quiet: Logger): Promise<Server> {
  const { own: flags, server: given } = divideFlags(UP_FLAGS, args);
  const { namespace, 'in-memory': inMemory = false } = flags;
  const namesStore = has(given, 'data-dir', 'etcd-servers');
  if (inMemory && namesStore) throw new StartError('--in-memory goes with neither --data-dir nor --etcd-servers');
  if (flags.port !== undefined && has(given, 'secure-port'))
    throw new StartError('give only one of --port and --secure-port');
  checkNamespace(namespace);
  const manifests = flags.apply ? await (await import('../local/manifests/read.ts')).readManifests(flags.apply) : [];

  const folder = resolve(flags.dir);
  const kubeconfig = join(folder, 'kubeconfig');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { sourceOf, authority } = await openKeys(join(folder, 'pki'), flags['tls-san'] ?? [], inMemory);
  const ownCa = readCertificates(sourceOf('ca.crt'), 'the CA');
  const admin = readKeyPair({ certificate: sourceOf('admin.crt'), key: sourceOf('admin.key') }, 'admin');
  const options = optionsOver(
    inMemory || namesStore ? given : [`--data-dir=${join(folder, 'data')}`, ...given],
    sourceOf,
    (all) => (has(given, 'v', 'logging-format') ? loggerFromFlags(all) : quiet),
    flags.port === undefined ? [lastPort(kubeconfig) ?? 6443, 0] : [flags.port],
  );
  const server = await startCluster(options, flags, authority);

  const services = new LocalServices(server, ownCa);
  for (const { service, port } of flags.service ?? []) {
    await services.route(service, port);
    const { certificate, key } = await servingPairFor(service, await authority());
    // By the names that controller-runtime looks for.
    await replaceFile(join(folder, 'services', service, 'tls.key'), key);
    await replaceFile(join(folder, 'services', service, 'tls.crt'), certificate);
  }
  await furnish(manifests, { server, services, namespace, authority, isStarting: true });

  const { host, ca } = whereToFind(options);
  for (const identity of [...(flags.user ?? []), ...(flags['service-account'] ?? [])]) {
    const credential = await credentialOf(identity, server.core.env, await authority());
    await writeKubeconfig(
      join(folder, fileOf(identity)),
      kubeconfigOf(server.port, ca, credential, host, namespaceOf(identity) ?? namespace),
    );
  }
  const written = await writeKubeconfig(kubeconfig, kubeconfigOf(server.port, ca, admin, host, namespace));
  process.stdout.write(
    `keelson is ready at https://${joinHostPort(host, server.port)}. To use it, run:\n\n${exportLine('KUBECONFIG', written)}\n`,
  );
  return server;
}
