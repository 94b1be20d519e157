import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { firstAddressOf } from '../machinery/ip.ts';
import type { Options } from './options.ts';
import { Authority } from './pki.ts';

const NAMES = ['localhost', '127.0.0.1', 'kubernetes', 'kubernetes.default', 'kubernetes.default.svc'];

/** The certificate's file also holds its CA, so clients can trust that one file. */
export async function ensureSelfSigned({ serving, settings, log }: Options): Promise<void> {
  const { certificate, key, advertiseAddress, externalHost } = serving;
  if (!('path' in certificate && 'path' in key) || existsSync(certificate.path)) return;
  const hosts = [...NAMES, advertiseAddress, externalHost, firstAddressOf(settings.serviceIpRanges[0])];
  const ca = await Authority.create('keelson-self-signed-ca');
  const pair = await ca.serving('keelson', [...new Set(hosts.filter((host) => host !== undefined))]);
  await mkdir(dirname(key.path), { recursive: true });
  // The certificate goes last, since it is what says that both are there.
  await writeFile(key.path, pair.key, { mode: 0o600 });
  await writeFile(certificate.path, pair.certificate + ca.own.certificate);
  log.info('Made a self-signed certificate', { path: certificate.path });
}
