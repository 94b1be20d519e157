// The Secrets, ConfigMaps and claims without which a pod cannot start, and a kubelet's words for their lack.
import type { ConfigMap, Container, KeyToPath, Pod, Secret, Volume } from '#catalog/types/core.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { getOwn } from '../../machinery/json/value.ts';
import { keyOf } from '../../registry/repository.ts';
import { CLAIM, CONFIG_MAP, type Kind, SECRET } from '../kinds.ts';
import { keyFor, nameOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import type { Waiters } from '../runtime/waiters.ts';

type Source = Kind<Secret | ConfigMap>;

interface Reference {
  readonly name?: string;
  readonly optional?: boolean;
  readonly key?: string;
  readonly items?: readonly KeyToPath[];
}

/** Each problem that it finds has the pod synced again when the object changes. */
export class Requirements {
  constructor(
    private readonly cluster: Cluster,
    private readonly waiters: Waiters,
  ) {}

  volumeProblem(pod: Pod): string | undefined {
    for (const volume of pod.spec.volumes ?? []) {
      const { name, secret, configMap, projected } = volume;
      const sources = [
        { configMap, secret: secret && { ...secret, name: secret.secretName } },
        ...(projected?.sources ?? []),
      ];
      for (const source of sources) {
        const problem = this.problemOf(pod, SECRET, source.secret) ?? this.problemOf(pod, CONFIG_MAP, source.configMap);
        if (problem) return `MountVolume.SetUp failed for volume ${quote(name)} : ${problem}`;
      }
      const problem = this.claimProblem(pod, volume);
      if (problem) return `Unable to attach or mount volumes: ${problem}`;
    }
    return undefined;
  }

  configProblem(pod: Pod, { env = [], envFrom = [] }: Container): string | undefined {
    const sources = [
      ...envFrom,
      ...env.map(({ valueFrom }) => ({ secretRef: valueFrom?.secretKeyRef, configMapRef: valueFrom?.configMapKeyRef })),
    ];
    for (const { secretRef, configMapRef } of sources) {
      const problem = this.problemOf(pod, SECRET, secretRef) ?? this.problemOf(pod, CONFIG_MAP, configMapRef);
      if (problem) return problem;
    }
    return undefined;
  }

  private claimProblem(pod: Pod, { name, ephemeral, persistentVolumeClaim }: Volume): string | undefined {
    const claimName = ephemeral ? `${nameOf(pod)}-${name}` : persistentVolumeClaim?.claimName;
    if (!claimName) return undefined;
    const key = keyOf(claimName, pod.metadata.namespace);
    const claim = this.cluster.mirror(CLAIM).get(key);
    if (claim?.status.phase === 'Bound') return undefined;
    this.waiters.wait(keyFor(pod), CLAIM, key);
    return `error processing PVC ${key}: ${claim ? 'PVC is not bound' : `persistentvolumeclaims ${quote(claimName)} not found`}`;
  }

  private problemOf(pod: Pod, kind: Source, reference: Reference | undefined): string | undefined {
    if (!reference || reference.optional) return undefined;
    const { name = '', key, items = [] } = reference;
    const { namespace } = pod.metadata;
    const object = this.cluster.view(kind).get(name, namespace);
    const lacks = (wanted: string): boolean =>
      (getOwn(object?.data, wanted) ?? getOwn((object as ConfigMap).binaryData, wanted)) === undefined;
    const missing = object && (key === undefined ? items.map((item) => item.key) : [key]).find(lacks);
    if (object && missing === undefined) return undefined;

    this.waiters.wait(keyFor(pod), kind, keyOf(name, namespace));
    if (!object) return `${kind.kind.toLowerCase()} ${quote(name)} not found`;
    if (key !== undefined) return `couldn't find key ${key} in ${kind.kind} ${namespace}/${name}`;
    return `${kind === SECRET ? 'references non-existent secret' : 'configmap references non-existent config'} key: ${missing}`;
  }
}
