// A node gets tokens only for its own pods, and for the audiences that their volumes ask for.
import type { TokenRequest } from '#catalog/types/authentication.v1.ts';
import type { PersistentVolume, PersistentVolumeClaim, Pod, Volume } from '#catalog/types/core.v1.ts';
import type { CSIDriver } from '#catalog/types/storage.v1.ts';
import { accessTo } from '../../contracts/authorizer.ts';
import type { Views } from '../../contracts/views.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { joinMessages } from '../../machinery/validation/check.ts';
import { find, type Restriction } from './restriction.ts';

/** The CSI drivers that have taken over built-in kinds of volume. */
const SUCCESSORS = [
  ['awsElasticBlockStore', 'ebs.csi.aws.com'],
  ['azureDisk', 'disk.csi.azure.com'],
  ['azureFile', 'file.csi.azure.com'],
  ['cinder', 'cinder.csi.openstack.org'],
  ['gcePersistentDisk', 'pd.csi.storage.gke.io'],
  ['portworxVolume', 'pxd.portworx.com'],
  ['vsphereVolume', 'csi.vsphere.vmware.com'],
] as const;

/** `missing` is told of each object that a volume leads to and that does not exist. */
function audiencesOf({ metadata, spec }: Pod, views: Views, missing: string[]): string[] {
  function get<T extends KubeObject>(
    apiVersion: string,
    singular: string,
    name: string,
    namespace?: string,
  ): T | undefined {
    const object = views.of<T>(apiVersion, `${singular}s`).get(name, namespace);
    if (!object) missing.push(`${singular}${apiVersion === 'v1' ? '' : '.storage.k8s.io'} ${quote(name)} not found`);
    return object;
  }

  function sourceOf(volume: Volume): Volume | PersistentVolume['spec'] | undefined {
    const claimName = volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
    if (claimName === undefined) return volume;
    const claim = get<PersistentVolumeClaim>('v1', 'persistentvolumeclaim', claimName, metadata.namespace);
    return claim && get<PersistentVolume>('v1', 'persistentvolume', claim.spec.volumeName ?? '')?.spec;
  }

  return (spec.volumes ?? []).flatMap((volume) => {
    if (volume.projected)
      return (volume.projected.sources ?? []).flatMap(({ serviceAccountToken: token }) =>
        token ? (token.audience ?? '') : [],
      );
    const source = sourceOf(volume);
    const name = source?.csi?.driver ?? SUCCESSORS.find(([kind]) => source?.[kind])?.[1];
    const driver = name ? get<CSIDriver>('storage.k8s.io/v1', 'csidriver', name) : undefined;
    return driver?.spec.tokenRequests?.map(({ audience }) => audience) ?? [];
  });
}

export const podTokens: Restriction<TokenRequest> = async (
  { subresource, namespace, name, object, user },
  node,
  env,
) => {
  if (subresource !== 'token' || !object) return undefined;
  const { boundObjectRef: bound, audiences } = object.spec;
  if (bound?.apiVersion !== 'v1' || bound.kind !== 'Pod' || !bound.name)
    return 'node requested token not bound to a pod';
  if (!bound.uid) return 'node requested token with a pod binding without a uid';
  const pod = find<Pod>(env, 'pod', bound.name, namespace);
  if (bound.uid !== pod.metadata.uid)
    return `the UID in the bound object reference (${bound.uid}) does not match the UID in record. The object might have been deleted and then recreated`;
  if (pod.spec.nodeName !== node) return 'node requested token bound to a pod scheduled on a different node';
  if (!env.features.has('ServiceAccountNodeAudienceRestriction')) return undefined;

  const [audience = '', another] = audiences ?? [];
  if (another !== undefined) return 'node may only request 0 or 1 audiences';
  const missing: string[] = [];
  if (audiencesOf(pod, env.views, missing).includes(audience)) return undefined;
  if (missing.length > 0) return `error validating audience ${quote(audience)}: ${joinMessages(missing)}`;
  const verb = 'request-serviceaccounts-token-audience';
  const { verdict } = await env.authorizer.authorize(
    user,
    accessTo({ verb, version: 'v1', resource: audience, namespace, name }),
  );
  if (verdict === 'allow') return undefined;
  if (env.features.has('TokenAudienceRefusalShortened'))
    return `${user.name} is not authorized to request tokens for audience ${quote(audience)}`;
  return `audience ${quote(audience)} not found in pod spec volume, ${user.name} is not authorized to request tokens for this audience`;
};
