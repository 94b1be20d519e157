// Stands in for cert-manager among manifests, which ask it for the certificates of their webhooks.
import type { Authority } from '../../config/pki.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Manifest } from './manifest.ts';
import { manifestsIn } from './parse.ts';

export const CERT_MANAGER = 'cert-manager.io';

const textsIn = (list: Json | undefined): string[] =>
  Array.isArray(list) ? list.filter((each) => typeof each === 'string') : [];

async function secretFor({ origin, namespace, name, object }: Manifest, ca: Authority): Promise<Manifest[]> {
  const { secretName, dnsNames, ipAddresses } = isObject(object.spec) ? object.spec : {};
  const { certificate, key } = await ca.serving(name, [...textsIn(dnsNames), ...textsIn(ipAddresses)]);
  const data = { 'ca.crt': btoa(ca.own.certificate), 'tls.crt': btoa(certificate), 'tls.key': btoa(key) };
  return manifestsIn(
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: secretName }, type: 'kubernetes.io/tls', data },
    origin,
  );
}

/** Each Certificate becomes the Secret that it asks for, and issuers are left out. */
export async function withoutCertManager(
  manifests: readonly Manifest[],
  authority: () => Promise<Authority>,
): Promise<Manifest[]> {
  const replaced = manifests.map(async (manifest) => {
    if (!manifest.apiVersion.startsWith(`${CERT_MANAGER}/`)) return manifest;
    if (manifest.kind === 'Certificate') return secretFor(manifest, await authority());
    return manifest.kind.endsWith('Issuer') ? [] : manifest;
  });
  return (await Promise.all(replaced)).flat();
}
