import type { Authority } from '../config/pki.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { isObject } from '../machinery/json/value.ts';
import { dnsLabel } from '../machinery/validation/formats.ts';
import type { Built } from '../server/server.ts';
import type { LocalServices } from './local-services.ts';
import type { Manifest } from './manifests/manifest.ts';

export interface Furnishing {
  readonly server: Built;
  readonly services: LocalServices;
  /** For objects that name none. */
  readonly namespace: string;
  readonly isStarting: boolean;
  authority(): Promise<Authority>;
}

export function checkNamespace(namespace: string): void {
  if (typeof namespace !== 'string' || dnsLabel(namespace).length > 0)
    throw new StartError(`${quote(String(namespace))} cannot be the name of a namespace`);
}

/** Applies manifests, with what they leave to the cluster: their namespace, and certificates for local Services. */
export async function furnish(
  given: readonly Manifest[],
  { server: { core }, services, namespace, isStarting, authority }: Furnishing,
): Promise<void> {
  const lacksNamespace =
    !core.env.views.of('v1', 'namespaces').has(namespace) &&
    !given.some(({ kind, name }) => kind === 'Namespace' && name === namespace);
  if (lacksNamespace) await core.env.client.create('v1', 'namespaces', { metadata: { name: namespace } });
  if (given.length === 0 && !lacksNamespace) return;

  let manifests = given;
  if (!services.isEmpty) {
    const { CERT_MANAGER, withoutCertManager } = await import('./manifests/certificates.ts');
    const hasCertManager =
      core.resources.groupVersions().some(({ group }) => group === CERT_MANAGER) ||
      given.some(({ object: { spec } }) => isObject(spec) && spec.group === CERT_MANAGER);
    manifests = (hasCertManager ? given : await withoutCertManager(given, authority)).map((each) =>
      services.filled(each),
    );
  }
  await (await import('./manifests/apply.ts')).applyManifests(core, manifests, namespace, isStarting);
}
