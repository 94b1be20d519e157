// Finds the objects that a selector selects, and the selectors that select an object, without looking at the others.
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { type Labels, requirementsOf, satisfiesAll, selects } from '../../machinery/selectors/labels.ts';
import type { Index, Mirror } from './mirror.ts';

export type Selector = LabelSelector | null | undefined;

/** One term for the namespace, and then one for each label in it. */
export function termsIn(namespace = '', labels: Labels = {}): string[] {
  const terms = [namespace];
  for (const key in labels) terms.push(`${namespace} ${key}=${labels[key]}`);
  return terms;
}

export const labelTerms = ({ metadata }: KubeObject): string[] => termsIn(metadata.namespace, metadata.labels);

/** Of the terms that all selected objects have, the one with the fewest entries. A label is preferred. */
export function rarestTerm(
  index: Pick<Index<KubeObject>, 'count'>,
  namespace: string | undefined,
  selector: LabelSelector,
): string {
  const [whole = '', first = whole, ...others] = termsIn(namespace, selector.matchLabels);
  return others.reduce((best, term) => (index.count(term) < index.count(best) ? term : best), first);
}

/** `index` has the terms of `labelTerms`, for some or all objects. */
export function selectedBy<T extends KubeObject>(
  index: Index<T>,
  namespace: string | undefined,
  selector: Selector,
): T[] {
  if (!selector) return [];
  const candidates = index.get(rarestTerm(index, namespace, selector));
  const requirements = candidates.length > 0 ? requirementsOf(selector) : [];
  return candidates.filter(({ metadata }) => satisfiesAll(requirements, metadata.labels));
}

/** Returns a function that finds those of `mirror` that select an object. */
export function selectorsIn<T extends KubeObject>(
  mirror: Mirror<T>,
  selectorOf: (object: T) => Selector,
): (selected: KubeObject) => T[] {
  const index = mirror.index((object, itself) => {
    const selector = selectorOf(object);
    return selector ? [rarestTerm(itself, object.metadata.namespace, selector)] : [];
  });
  return (selected) =>
    mirror.size === 0
      ? []
      : labelTerms(selected)
          .flatMap((term) => index.get(term))
          .filter((object) => selects(selectorOf(object), selected.metadata.labels));
}
