import type { Pod } from '#catalog/types/core.v1.ts';
import type { RuntimeClass } from '#catalog/types/node.v1.ts';
import { withoutNeedless } from '../../kind-helpers/tolerations.ts';
import { hadEmptyList } from '../../machinery/codec/empty-lists.ts';
import { quote, unclassified } from '../../machinery/errors/status-error.ts';
import { deepCopy, getOwn } from '../../machinery/json/value.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const RESOURCE_LIST = { kind: 'map', values: { kind: 'quantity' } } as const;

function addScheduling(
  request: RequestFor<Pod>,
  { nodeSelector, tolerations = [] }: NonNullable<RuntimeClass['scheduling']>,
): void {
  const { spec } = request.object;
  for (const [key, value] of Object.entries(nodeSelector ?? {})) {
    const own = getOwn(spec.nodeSelector, key) ?? value;
    if (own !== value)
      throw refusal(
        request,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${own}`,
      );
  }
  if (nodeSelector) spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
  const merged = withoutNeedless([...(spec.tolerations ?? []), ...deepCopy(tolerations)]);
  if (merged.length > 0) spec.tolerations = merged;
}

function requireOverhead(request: RequestFor<Pod>, { overhead }: Partial<RuntimeClass> = {}): void {
  const own = request.object.spec.overhead;
  if ((own || hadEmptyList(request.object.spec, 'overhead')) && !overhead)
    throw refusal(request, 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead');
  if (!equalByValue(RESOURCE_LIST, own, overhead?.podFixed))
    throw refusal(request, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
}

/** A pod gets the overhead of its runtime, and goes only to nodes that have it. */
export const runtimeClass: Plugin = {
  name: 'RuntimeClass',
  steps({ views }) {
    const classes = views.of<RuntimeClass>('node.k8s.io/v1', 'runtimeclasses');

    function classOf(request: RequestFor<Pod>): RuntimeClass | undefined {
      const name = request.object.spec.runtimeClassName;
      if (name === undefined) return undefined;
      if (name === '') throw unclassified('resource name may not be empty');
      const found = classes.get(name);
      if (!found) throw refusal(request, `pod rejected: RuntimeClass ${quote(name)} not found`);
      return found;
    }

    return {
      mutate: [
        on<Pod>(['CREATE'], ['pods'], (request) => {
          const found = classOf(request);
          if (found?.overhead) {
            request.object.spec.overhead ??= deepCopy(found.overhead.podFixed);
            requireOverhead(request, found);
          }
          if (found?.scheduling) addScheduling(request, found.scheduling);
        }),
      ],
      validate: [on<Pod>(['CREATE'], ['pods'], (request) => requireOverhead(request, classOf(request)))],
    };
  },
};
