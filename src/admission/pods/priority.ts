import type { Pod } from '#catalog/types/core.v1.ts';
import type { PriorityClass } from '#catalog/types/scheduling.v1.ts';
import type { PodGroup } from '#catalog/types/scheduling.v1beta1.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const CLASSES = 'priorityclasses.scheduling.k8s.io';

/** A pod or a group of pods has the priority of its class, and at most one class is the default. */
export const priority: Plugin = {
  name: 'Priority',
  steps({ views }) {
    const classes = views.of<PriorityClass>('scheduling.k8s.io/v1', 'priorityclasses');

    const defaults = new Map<string | undefined, PriorityClass>();
    classes.follow((current, previous) => {
      if (current?.globalDefault) defaults.set(current.metadata.name, current);
      else defaults.delete((current ?? previous)?.metadata.name);
    });

    /** Two creates that race can leave two defaults. The lower one counts. */
    const defaultClass = (): PriorityClass | undefined =>
      [...defaults.values()].sort((left, right) => left.value - right.value)[0];

    function classOf(request: RequestFor<Pod | PodGroup>): PriorityClass | undefined {
      const named = request.object.spec.priorityClassName;
      const found = named ? classes.get(named) : defaultClass();
      if (named && !found) throw refusal(request, `no PriorityClass with name ${named} was found`);
      return found;
    }

    function resolveGroup(request: RequestFor<PodGroup>): void {
      const { spec } = request.object;
      const { metadata, value = 0 } = classOf(request) ?? {};
      if ((spec.priority ?? value) !== value) {
        const computed = `the priority computed (${value}) based on the priority class set in the spec`;
        throw refusal(request, `priority set in the pod group (${spec.priority}) must match ${computed}`);
      }
      spec.priority = value;
      spec.priorityClassName = metadata?.name;
    }

    function resolve(request: RequestFor<Pod>): void {
      const { spec } = request.object;
      const found = classOf(request);
      const { value = 0, preemptionPolicy = 'PreemptLowerPriority' } = found ?? {};

      const requireComputed = (what: string, given: number | string | undefined, computed: number | string): void => {
        if (given === undefined || given === computed) return;
        const why = `priority admission controller computed ${computed} from the given PriorityClass name`;
        throw refusal(request, `the ${what} (${given}) must not be provided in pod spec; ${why}`);
      };
      requireComputed('integer value of priority', spec.priority, value);
      requireComputed('string value of PreemptionPolicy', spec.preemptionPolicy, preemptionPolicy);
      if (found) spec.priorityClassName = found.metadata.name;
      spec.priority = value;
      spec.preemptionPolicy = preemptionPolicy;
    }

    return {
      mutate: [
        on(['CREATE'], ['pods'], resolve),
        on(['CREATE'], ['podgroups.scheduling.k8s.io'], resolveGroup),
        on<Pod>(['UPDATE'], ['pods'], ({ object: { spec }, old }) => {
          spec.priority ??= old?.spec.priority;
          spec.preemptionPolicy ??= old?.spec.preemptionPolicy;
        }),
      ],
      validate: [
        on<PriorityClass>(['CREATE', 'UPDATE'], [CLASSES], (request) => {
          const current = request.object.globalDefault && defaultClass()?.metadata.name;
          if (current && (request.operation === 'CREATE' || current !== request.name))
            throw refusal(request, `PriorityClass ${current} is already marked as default. Only one default can exist`);
        }),
      ],
    };
  },
};
