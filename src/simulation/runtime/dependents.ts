import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { requirementsOf, satisfiesAll } from '../../machinery/selectors/labels.ts';
import { keyOf } from '../../registry/repository.ts';
import type { Kind } from '../kinds.ts';
import { controlledBy, controllerOf, isDeleted, keyFor, uidOf, withMetadata } from '../objects.ts';
import type { Cluster } from './cluster.ts';
import type { Loop } from './loop.ts';
import type { Mirror } from './mirror.ts';
import { labelTerms, type Selector, selectedBy, selectorsIn } from './selection.ts';
import { inBatches, type Writer } from './writer.ts';

export function controllerUid(object: KubeObject): string[] {
  const uid = controllerOf(object)?.uid;
  return uid ? [uid] : [];
}

const orphanLabels = (object: KubeObject): string[] =>
  controllerOf(object) || isDeleted(object) ? [] : labelTerms(object);

export interface Ownership<O extends KubeObject, D extends KubeObject> {
  readonly owner: Kind<O>;
  readonly dependent: Kind<D>;
  /** Syncs the owners. */
  readonly loop: Loop;
  readonly writer: Writer;
  selectorOf(owner: O): Selector;
  /** What else an object needs to be an owner's. */
  belongs?(owner: O, dependent: D): boolean;
  /** Whether an object is worth adopting or letting go of. By default all are. */
  matters?(dependent: D): boolean;
}

/** The objects that each owner controls. It has an owner synced when one changes, or when there is one to adopt. */
export class Dependents<O extends KubeObject, D extends KubeObject> {
  private readonly mirror: Mirror<D>;

  constructor(
    cluster: Cluster,
    private readonly ownership: Ownership<O, D>,
  ) {
    const { owner, dependent, loop, selectorOf } = ownership;
    const selecting = selectorsIn(cluster.mirror(owner), selectorOf);
    const wake = (object: D | undefined): void => {
      const controller = object && controllerOf(object);
      if (controller?.kind === owner.kind) loop.add(keyOf(controller.name, object?.metadata.namespace));
    };
    this.mirror = cluster.mirror(dependent);
    this.mirror.follow((current, previous) => {
      wake(current);
      wake(previous);
      if (!current || controllerOf(current)) return;
      if (!previous || controllerOf(previous) || !deepEqual(previous.metadata.labels, current.metadata.labels))
        loop.addAll(selecting(current).map(keyFor));
    });
  }

  of(owner: O): D[] {
    return this.mirror
      .index(controllerUid)
      .get(uidOf(owner))
      .filter(({ metadata }) => metadata.namespace === owner.metadata.namespace);
  }

  /** Adopts what the owner selects and nobody controls, and lets go of what it no longer selects. */
  async claim(owner: O): Promise<D[]> {
    const {
      owner: ownerKind,
      dependent: kind,
      writer,
      loop,
      selectorOf,
      belongs = () => true,
      matters = () => true,
    } = this.ownership;
    const selector = selectorOf(owner);
    const requirements = requirementsOf(selector ?? {});
    const fits = (each: D): boolean => satisfiesAll(requirements, each.metadata.labels) && belongs(owner, each);
    const owned = this.of(owner);
    loop.rest(keyFor(owner), owned.length);
    if (isDeleted(owner)) return owned.filter(fits);

    const strays = owned.filter((each) => !fits(each) && matters(each));
    const orphans = selectedBy(this.mirror.index(orphanLabels), owner.metadata.namespace, selector).filter(
      (each) => fits(each) && matters(each),
    );
    if (strays.length + orphans.length === 0) return owned;
    await inBatches([...strays, ...orphans], (each) => {
      const others = each.metadata.ownerReferences?.filter(({ uid }) => uid !== uidOf(owner)) ?? [];
      return writer.update(
        kind,
        withMetadata(each, { ownerReferences: fits(each) ? [...others, controlledBy(ownerKind, owner)] : others }),
      );
    });
    return this.of(owner);
  }
}
