import type { LimitRange, LimitRangeItem, PersistentVolumeClaim, Pod } from '#catalog/types/core.v1.ts';
import { type Amounts, amountsOf, type Bound, containerTotals } from '../../kind-helpers/pod-resources.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { joinMessages } from '../../machinery/validation/check.ts';
import { on, type Plugin, type RequestFor, refusal } from '../plugin.ts';

const ANNOTATION = 'kubernetes.io/limit-ranger';

/** A refusal stops looking after this many, since each container can break each limit. */
const MAX_VIOLATIONS = 1000;

type Usage = Record<Bound, Amounts>;

function fillDefaults({ metadata, spec }: Pod, item: LimitRangeItem): void {
  const notes: string[] = [];
  for (const [kind, containers] of [
    ['container', spec.containers],
    ['init container', spec.initContainers],
  ] as const) {
    for (const { name, resources } of containers ?? []) {
      for (const [bound, noun, defaults] of [
        ['requests', 'request', item.defaultRequest],
        ['limits', 'limit', item.default],
      ] as const) {
        const missing = Object.keys(defaults ?? {}).filter(
          (resource) => getOwn(resources[bound], resource) === undefined,
        );
        if (missing.length === 0) continue;
        resources[bound] = { ...defaults, ...resources[bound] };
        notes.push(`${missing.sort().join(', ')} ${noun} for ${kind} ${name}`);
      }
    }
  }
  if (notes.length > 0)
    metadata.annotations = { ...metadata.annotations, [ANNOTATION]: `LimitRanger plugin set: ${notes.join('; ')}` };
}

/** `needed` must be given. The other bound is held to the same range, if it is given. */
function* outOfRange(item: LimitRangeItem, end: 'min' | 'max', needed: Bound, usage: Usage): Generator<string> {
  const bounds: Bound[] = [needed, needed === 'limits' ? 'requests' : 'limits'];
  for (const [name, edge] of amountsOf(item[end])) {
    const rule = `${end}imum ${name} usage per ${item.type} is ${edge}`;
    const beyond = bounds.find((bound) => usage[bound].get(name)?.compare(edge) === (end === 'min' ? -1 : 1));
    if (!usage[needed].has(name)) yield `${rule}.  No ${needed.slice(0, -1)} is specified`;
    else if (beyond) yield `${rule}, but ${beyond.slice(0, -1)} is ${usage[beyond].get(name)}`;
  }
}

function* violations(item: LimitRangeItem, usage: Usage): Generator<string> {
  yield* outOfRange(item, 'min', 'requests', usage);
  yield* outOfRange(item, 'max', 'limits', usage);
  for (const [name, most] of amountsOf(item.maxLimitRequestRatio)) {
    const rule = `${name} max limit to request ratio per ${item.type} is ${most}, but`;
    const [request, limit] = [usage.requests.get(name), usage.limits.get(name)];
    if (!request?.sign) yield `${rule} no request is specified or request is 0`;
    else if (!limit?.sign) yield `${rule} no limit is specified or limit is 0`;
    else if (limit.times(1000).compare(request.times(most.scaled(-3))) > 0)
      yield `${rule} provided ratio is ${(limit.toNumber() / request.toNumber()).toFixed(6)}`;
  }
}

function* podViolations({ spec }: Pod, item: LimitRangeItem): Generator<string> {
  const total = (bound: Bound): Amounts =>
    new Map([...containerTotals(spec, bound), ...amountsOf(spec.resources?.[bound])]);
  if (item.type === 'Pod') yield* violations(item, { requests: total('requests'), limits: total('limits') });
  if (item.type !== 'Container') return;
  for (const { resources } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    yield* violations(item, { requests: amountsOf(resources.requests), limits: amountsOf(resources.limits) });
  }
}

/** A claim's limits mean nothing to the volume that it gets. */
function* claimViolations({ spec }: PersistentVolumeClaim, item: LimitRangeItem): Generator<string> {
  if (item.type !== 'PersistentVolumeClaim') return;
  const usage = { requests: amountsOf(spec.resources.requests), limits: new Map() };
  yield* outOfRange(item, 'min', 'requests', usage);
  yield* outOfRange(item, 'max', 'requests', usage);
}

/** Gives containers the defaults of their namespace's LimitRanges, and holds pods and claims within them. */
export const limitRanger: Plugin = {
  name: 'LimitRanger',
  steps({ views }) {
    const ranges = views.of<LimitRange>('v1', 'limitranges');

    // A new limit must not keep the finalizers of an object that is on its way out from being removed.
    const rangesFor = ({ namespace, old }: RequestFor<KubeObject>): LimitRange[] =>
      old?.metadata.deletionTimestamp ? [] : ranges.list(namespace);

    function fill(request: RequestFor<Pod>): void {
      for (const { spec } of rangesFor(request)) {
        for (const item of spec.limits ?? []) if (item.type === 'Container') fillDefaults(request.object, item);
      }
    }

    const enforce =
      <T extends KubeObject>(find: (object: T, item: LimitRangeItem) => Iterable<string>) =>
      (request: RequestFor<T>): void => {
        for (const { spec } of rangesFor(request)) {
          const found: string[] = [];
          for (const item of spec.limits ?? []) {
            for (const violation of find(request.object, item)) if (found.push(violation) >= MAX_VIOLATIONS) break;
          }
          if (found.length > 0) throw refusal(request, joinMessages(found));
        }
      };

    return {
      mutate: [on(['CREATE'], ['pods'], fill), on(['UPDATE'], ['pods/resize'], fill)],
      validate: [
        on(['CREATE'], ['pods'], enforce(podViolations)),
        on(['UPDATE'], ['pods/resize'], enforce(podViolations)),
        on(['CREATE', 'UPDATE'], ['persistentvolumeclaims'], enforce(claimViolations)),
      ],
    };
  },
};
