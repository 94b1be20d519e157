// What a pod asks of its node.
import type { Container, Pod, PodSpec } from '#catalog/types/core.v1.ts';
import { setOwn } from '../machinery/json/value.ts';
import { Quantity } from '../machinery/quantity.ts';
import { isSidecar } from './pod-containers.ts';
import { isPodLevelResource } from './pod-resource-names.ts';

/** Quantities by the name of their resource, as objects hold them. */
export type ResourceList = Record<string, string>;
export type Amounts = Map<string, Quantity>;
export type Bound = 'requests' | 'limits';

// These let the usual quantity go unparsed.
const WHOLE_UNITS = /^(\d{1,6})(m|[KMG]i|)$/;
const MAY_HAVE_FRACTION = /[mun.]|[eE]-|[PE]i/;
const MAY_BE_FINER_THAN_MILLI = /[un.]|[eE]-/;

/** Kubernetes asks this of the thousandths in 64 bits, so to it an amount such as `7Ei` has a fraction too. */
export function hasFraction(quantity: string): boolean {
  if (!MAY_HAVE_FRACTION.test(quantity)) return false;
  const amount = Quantity.parse(quantity);
  return !amount.isInteger || BigInt.asIntN(64, amount.scaled() * 1000n) % 1000n !== 0n;
}

export function compareQuantities(left: string, right: string): number {
  if (left === right) return 0;
  const [leftPlain, rightPlain] = [WHOLE_UNITS.exec(left), WHOLE_UNITS.exec(right)];
  if (leftPlain && rightPlain && leftPlain[2] === rightPlain[2])
    return Math.sign(Number(leftPlain[1]) - Number(rightPlain[1]));
  return Quantity.parse(left).compare(Quantity.parse(right));
}

/** The default of every list of resources: nothing is finer than a thousandth. */
export function roundUpResources(list: ResourceList | undefined): void {
  for (const name in list) {
    const quantity = list[name] as string;
    if (MAY_BE_FINER_THAN_MILLI.test(quantity)) setOwn(list, name, String(Quantity.parse(quantity).roundedUpTo(-3)));
  }
}

export const amountsOf = (list: ResourceList | undefined): Amounts =>
  new Map(Object.entries(list ?? {}).map(([name, quantity]) => [name, Quantity.parse(quantity)]));

function add(total: Amounts, name: string, amount: Quantity): void {
  total.set(name, total.get(name)?.plus(amount) ?? amount);
}

function raise(total: Amounts, name: string, amount: Quantity): void {
  if ((total.get(name)?.compare(amount) ?? -1) < 0) total.set(name, amount);
}

/** The most that a pod's containers need at any one time. Each init container runs beside the sidecars before it. */
export function containerTotals(
  { containers, initContainers = [] }: PodSpec,
  bound: Bound,
  amountsFor = (container: Container): Amounts => amountsOf(container.resources[bound]),
): Amounts {
  const [running, sidecars, starting]: [Amounts, Amounts, Amounts] = [new Map(), new Map(), new Map()];
  for (const container of containers ?? []) {
    for (const [name, amount] of amountsFor(container)) add(running, name, amount);
  }
  for (const container of initContainers) {
    for (const [name, amount] of amountsFor(container)) {
      raise(starting, name, amount.plus(sidecars.get(name) ?? Quantity.zero));
      if (!isSidecar(container)) continue;
      add(sidecars, name, amount);
      add(running, name, amount);
    }
  }
  for (const [name, amount] of starting) raise(running, name, amount);
  return running;
}

/** While a resize is under way, a container counts for the larger of what it wants and what it has. */
function amountsHeld({ status }: Pod, bound: Bound): (container: Container) => Amounts {
  const { containerStatuses = [], initContainerStatuses = [], conditions } = status;
  const statuses = new Map([...containerStatuses, ...initContainerStatuses].map((each) => [each.name, each]));
  const isInfeasible = conditions?.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible');
  return ({ name, resources }) => {
    const held = statuses.get(name);
    const amounts = amountsOf(held?.resources && isInfeasible ? undefined : resources[bound]);
    if (!held?.resources) return amounts;
    for (const list of [held.resources[bound], bound === 'requests' ? held.allocatedResources : undefined]) {
      for (const [resource, amount] of amountsOf(list)) raise(amounts, resource, amount);
    }
    return amounts;
  };
}

/** A pod's requests or limits, as the scheduler and quotas count them: with its own resources and its overhead. */
export function podTotals(pod: Pod, bound: Bound): Amounts {
  const totals = containerTotals(pod.spec, bound, amountsHeld(pod, bound));
  for (const [name, amount] of amountsOf(pod.spec.resources?.[bound])) {
    if (isPodLevelResource(name)) totals.set(name, amount);
  }
  const { resources: held, allocatedResources } = pod.status;
  if (held && pod.spec.resources?.[bound])
    for (const list of [held[bound], bound === 'requests' ? allocatedResources : undefined])
      for (const [name, amount] of amountsOf(list)) if (isPodLevelResource(name)) raise(totals, name, amount);
  for (const [name, amount] of amountsOf(pod.spec.overhead)) {
    // No limit stays no limit.
    if (bound === 'requests' || totals.get(name)?.sign) add(totals, name, amount);
  }
  return totals;
}
