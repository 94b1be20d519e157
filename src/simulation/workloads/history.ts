import type { ControllerRevision, DaemonSet, StatefulSet } from '#catalog/types/apps.v1.ts';
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { hasReason } from '../../machinery/errors/status-error.ts';
import { deepEqual, type Json } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import { type Kind, REVISION } from '../kinds.ts';
import { controlledBy, nameOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { Dependents } from '../runtime/dependents.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Writer } from '../runtime/writer.ts';
import { templateHash } from './template-hash.ts';

export const REVISION_LABEL = 'controller-revision-hash';
const MAX_PREFIX_LENGTH = 223;

/** The patch that `kubectl rollout undo` sends. */
const dataOf = (template: PodTemplateSpec): Json => asJson({ spec: { template: { ...template, $patch: 'replace' } } });

export function templateIn({ data }: ControllerRevision): PodTemplateSpec | undefined {
  const { metadata = {}, spec } =
    (data as { spec?: { template?: Partial<PodTemplateSpec> } } | null)?.spec?.template ?? {};
  return spec && { metadata, spec };
}

/** The ControllerRevisions in which StatefulSets and DaemonSets keep the templates that they have had. */
export class History<T extends StatefulSet | DaemonSet> {
  private readonly revisions: Dependents<T, ControllerRevision>;

  constructor(
    cluster: Cluster,
    private readonly kind: Kind<T>,
    loop: Loop,
    private readonly writer: Writer,
    private readonly hashLabel: string,
  ) {
    this.revisions = new Dependents(cluster, {
      owner: kind,
      dependent: REVISION,
      loop,
      writer,
      selectorOf: ({ spec }) => spec.selector,
    });
  }

  /** The oldest first. */
  of(set: T): ControllerRevision[] {
    return this.revisions.of(set).sort((a, b) => Number(a.revision) - Number(b.revision));
  }

  /** The revision of the set's template, which is made, or numbered anew, to be the latest. A deleted set gets none. */
  async latest(set: T): Promise<ControllerRevision | undefined> {
    await this.revisions.claim(set);
    const { metadata, spec, status } = set;
    const all = this.of(set);
    const data = dataOf(spec.template);
    const found = all.findLast((each) => deepEqual(each.data, data));
    if (metadata.deletionTimestamp || (found && found === all.at(-1))) return found;
    const revision = Number(all.at(-1)?.revision ?? 0) + 1;
    if (found) return this.writer.update(REVISION, { ...found, revision });

    const hash = templateHash(spec.template, status.collisionCount);
    try {
      return await this.writer.create(REVISION, {
        metadata: {
          name: `${nameOf(set).slice(0, MAX_PREFIX_LENGTH)}-${hash}`,
          namespace: metadata.namespace,
          labels: { ...spec.template.metadata.labels, [this.hashLabel]: hash },
          annotations: metadata.annotations,
          ownerReferences: [controlledBy(this.kind, set)],
        },
        data,
        revision,
      });
    } catch (error) {
      if (hasReason(error, 'AlreadyExists'))
        await this.writer.setStatus(this.kind, set, { ...status, collisionCount: (status.collisionCount ?? 0) + 1 });
      throw error;
    }
  }

  async delete(revisions: readonly ControllerRevision[]): Promise<void> {
    for (const revision of revisions) await this.writer.delete(REVISION, revision);
  }
}
