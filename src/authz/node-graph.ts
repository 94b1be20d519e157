import type { PersistentVolume, Pod } from '#catalog/types/core.v1.ts';
import type { Views } from '../contracts/views.ts';
import { isMirrorPod } from '../kind-helpers/pod-annotations.ts';
import {
  configMapsOf,
  resourceClaimsOf,
  secretsOf,
  volumeClaimsOf,
  WITH_SECRET_REF,
} from '../kind-helpers/pod-references.ts';
import type { KubeObject } from '../machinery/object.ts';

/** The resources whose objects name their node, by the version that they are stored in. */
const PLACED = new Map([
  ['pods', 'v1'],
  ['volumeattachments', 'storage.k8s.io/v1'],
  ['resourceslices', 'resource.k8s.io/v1'],
  ['podcertificaterequests', 'certificates.k8s.io/v1beta1'],
]);

/** The resources that a node reaches through its pods. */
const NEEDED = [
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'persistentvolumes',
  'resourceclaims',
  'serviceaccounts',
];

/** A namespace from a review may hold any character, so its length keeps it apart from the name. */
const keyOf = (resource: string, namespace = '', name = ''): string =>
  `${resource}/${namespace.length}/${namespace}/${name}`;

/** Who needs each object. Several pods of a node may need the same one, so needs are counted. */
class Needs {
  private readonly counts = new Map<string, Map<string, number>>();

  count(keys: readonly string[], by: string, change: 1 | -1): void {
    for (const key of keys) {
      const counts = this.counts.get(key) ?? new Map<string, number>();
      const count = (counts.get(by) ?? 0) + change;
      if (count > 0) counts.set(by, count);
      else counts.delete(by);
      if (counts.size > 0) this.counts.set(key, counts);
      else this.counts.delete(key);
    }
  }

  has(key: string, by: string): boolean {
    return this.counts.get(key)?.has(by) ?? false;
  }

  of(key: string): Iterable<string> {
    return this.counts.get(key)?.keys() ?? [];
  }
}

function neededByPod(pod: Pod): string[] {
  const keys: string[] = [];
  const need = (resource: string, names: Iterable<string>): void => {
    for (const name of names) keys.push(keyOf(resource, pod.metadata.namespace, name));
  };
  need('secrets', secretsOf(pod));
  need('configmaps', configMapsOf(pod));
  need('persistentvolumeclaims', volumeClaimsOf(pod));
  need('resourceclaims', resourceClaimsOf(pod));
  need('serviceaccounts', pod.spec.serviceAccountName ? [pod.spec.serviceAccountName] : []);
  return keys;
}

/** The volume itself, and the Secrets for mounting it. Those for a CSI driver's controller are not a node's business. */
function neededByClaim({ metadata, spec }: PersistentVolume): string[] {
  const { azureFile, csi, claimRef } = spec;
  const secrets = [
    azureFile && { name: azureFile.secretName, namespace: azureFile.secretNamespace },
    ...WITH_SECRET_REF.map((kind) => spec[kind]?.secretRef),
    csi?.nodePublishSecretRef,
    csi?.nodeStageSecretRef,
    csi?.nodeExpandSecretRef,
  ];
  return [
    keyOf('persistentvolumes', '', metadata.name),
    ...secrets.flatMap((secret) =>
      secret ? keyOf('secrets', secret.namespace || claimRef?.namespace, secret.name) : [],
    ),
  ];
}

/** Which objects a node has to do with: node ← pod ← Secret, ConfigMap or claim ← volume ← Secret. */
export class NodeGraph {
  private readonly byNodes = new Needs();
  private readonly byClaims = new Needs();
  private building: Promise<void> | undefined;

  constructor(private readonly views: Views) {
    const pods = views.of<Pod>('v1', 'pods').followInSlices((current, previous) => {
      this.countPod(current, 1);
      this.countPod(previous, -1);
    });
    const volumes = views.of<PersistentVolume>('v1', 'persistentvolumes').followInSlices((current, previous) => {
      this.countVolume(current, 1);
      this.countVolume(previous, -1);
    });
    this.building = Promise.all([pods, volumes]).then(() => {
      this.building = undefined;
    });
    // Those who wait for it are told.
    this.building.catch(() => {});
  }

  /** A promise, while `relates` could still miss an object of `resource`. */
  readyFor(resource: string): Promise<void> | undefined {
    return NEEDED.includes(resource) ? this.building : undefined;
  }

  relates(node: string, resource: string, namespace: string, name: string): boolean {
    const apiVersion = PLACED.get(resource);
    if (apiVersion) {
      if (!this.views.has(apiVersion, resource)) return false;
      const view = this.views.of<KubeObject & { spec: { nodeName?: string } }>(apiVersion, resource);
      const object = view.get(name, namespace);
      return object?.metadata.name === name && object.spec.nodeName === node;
    }
    const key = keyOf(resource, namespace, name);
    if (this.byNodes.has(key, node)) return true;
    for (const claim of this.byClaims.of(key)) if (this.byNodes.has(claim, node)) return true;
    return false;
  }

  private countPod(pod: Pod | undefined, change: 1 | -1): void {
    // A node makes mirror pods itself, so they must give it nothing.
    if (pod?.spec.nodeName && !isMirrorPod(pod)) this.byNodes.count(neededByPod(pod), pod.spec.nodeName, change);
  }

  private countVolume(volume: PersistentVolume | undefined, change: 1 | -1): void {
    const claim = volume?.spec.claimRef;
    if (!claim?.namespace || !claim.name || !volume) return;
    this.byClaims.count(neededByClaim(volume), keyOf('persistentvolumeclaims', claim.namespace, claim.name), change);
  }
}
