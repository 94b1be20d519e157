import type { Node, Taint } from '#catalog/types/core.v1.ts';
import { decodeValue } from '../../machinery/codec/decode.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { familyOf, parseCidr } from '../../machinery/ip.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import { deepEqual, isObject, type Json } from '../../machinery/json/value.ts';
import { compareText } from '../../machinery/text-order.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { cidrFormat } from '../networking/address-formats.ts';
import { checkResourceQuantity } from './pods/validation/resource-names.ts';
import { TAINT_EFFECTS } from './pods/validation/tolerations.ts';

const TAINTS = 'scheduler.alpha.kubernetes.io/taints';
const AVOID_PODS = 'scheduler.alpha.kubernetes.io/preferAvoidPods';

export function checkNode(node: Node, check: Check, old: Node | undefined, catalog: Catalog): void {
  checkEveryWrite(node, check, catalog);
  const { podCIDRs = [] } = node.spec;
  const at = check.at('spec.podCIDRs');
  const format = cidrFormat(catalog.features, old?.spec.podCIDRs);
  at.each(podCIDRs, (cidr, item) => item.matches(cidr, format));
  if (podCIDRs.length > 1) checkOneOfEachFamily(podCIDRs, at);
  const seen = new Set<string>();
  if (!catalog.features.has('RepeatedAddressesUnreported')) at.each(podCIDRs, (cidr, item) => item.unique(cidr, seen));
  const swap = node.status.nodeInfo.swap?.capacity;
  if (swap !== undefined)
    check.at('metadata.nodeSwapStatus.capacity').holds(swap > 0, swap, 'must be greater than zero');
}

function checkDeclaredFeatures(names: string[] | undefined, check: Check): void {
  check.each(names, (name, at, index) => {
    const before = names?.[index - 1];
    if (name === before) at.duplicate(name);
    else if (before !== undefined && compareText(before, name) > 0)
      at.invalid(name, 'list must be sorted alphabetically');
    const refuse = (why: string): void => at.invalid(name, `invalid feature name ${quote(name)}: ${why}`);
    if (Buffer.byteLength(name) > 253) refuse('must be no more than 253 characters');
    else if (!/^[A-Z][a-zA-Z0-9]*(?:\/[a-zA-Z][a-zA-Z0-9]*)*$/.test(name))
      refuse(
        "must start with an UpperCamelCase segment, with subsequent segments separated by '/' (e.g., MyFeature or MyFeature/mySubFeature), and contain only alphanumeric characters and slashes",
      );
  });
}

export function checkNodeChange(node: Node, check: Check, { spec: old }: Node, catalog: Catalog): void {
  checkEveryWrite(node, check, catalog);
  const { spec, status } = node;
  const seen = new Set<string>();
  check.at('status.addresses').each(status.addresses, ({ type, address }, at) => {
    const shown = JSON.stringify({ Type: type, Address: address });
    if (seen.has(shown)) at.duplicate(new Verbatim(shown));
    seen.add(shown);
  });
  if (old.podCIDRs && !deepEqual(spec.podCIDRs, old.podCIDRs))
    check.at('spec.podCIDRs').forbidden('node updates may not change podCIDR except from "" to valid');
  if (old.providerID && spec.providerID !== old.providerID)
    check.at('spec.providerID').forbidden('node updates may not change providerID except from "" to valid');
  if (spec.externalID !== old.externalID) check.at('spec.externalID').forbidden('may not be updated');
}

function checkEveryWrite({ metadata, spec, status }: Node, check: Check, catalog: Catalog): void {
  checkDeclaredFeatures(status.declaredFeatures, check.at('status.declaredFeatures'));
  // Clients see the faults of `spec.taints` under `metadata`.
  checkTaints(spec.taints, check.at('metadata.taints'), catalog);
  for (const list of ['capacity', 'allocatable'] as const) {
    for (const [name, quantity] of Object.entries(status[list] ?? {}))
      checkResourceQuantity(name, quantity, check.at(`status.${list}.${name}`));
  }

  const at = check.at('metadata.annotations');
  checkJsonAnnotation(metadata.annotations?.[TAINTS], at, TAINTS, (json) =>
    checkTaints(decodeValue(catalog.type('[]core.v1.Taint'), json) as Taint[], at.at(TAINTS), catalog),
  );
  checkJsonAnnotation(metadata.annotations?.[AVOID_PODS], at.at('AvoidPods'), AVOID_PODS, (json) =>
    checkAvoidedPods(json, at.at(AVOID_PODS)),
  );
}

function checkOneOfEachFamily(cidrs: string[], check: Check): void {
  const malformed = cidrs.findIndex((cidr) => !parseCidr(cidr));
  if (malformed >= 0) {
    const why = `invalid CIDR[${malformed}]: <nil> (invalid CIDR address: ${cidrs[malformed]})`;
    check.report(
      'InternalError',
      'Internal error',
      `invalid PodCIDRs. failed to check with dual stack with error:${why}`,
    );
  }
  const families = new Set(cidrs.map(parseCidr).flatMap((cidr) => (cidr ? [familyOf(cidr.network)] : [])));
  check.holds(families.size === 2 && cidrs.length === 2, cidrs, 'may specify no more than one CIDR for each IP family');
}

function checkTaints(taints: Taint[] | undefined, check: Check, catalog: Catalog): void {
  const seen = new Set<string>();
  check.each(taints, (taint, at) => {
    const { key, value = '', effect } = taint;
    at.at('key').matches(key, qualifiedName);
    const problems = labelValue(value);
    at.at('value').holds(problems.length === 0, value, problems.join(';'));
    if (at.at('effect').present(effect)) at.at('effect').oneOf(effect, TAINT_EFFECTS);
    const pair = JSON.stringify([key, effect]);
    if (seen.has(pair))
      at.duplicate(internalForm(catalog.type('core.v1.Taint'), taint), 'taints must be unique by key and effect pair');
    seen.add(pair);
  });
}

function checkJsonAnnotation(
  text: string | undefined,
  check: Check,
  key: string,
  checkValue: (json: Json) => void,
): void {
  try {
    if (text) checkValue(parseJson(text).value);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    check.invalid(key, error.message);
  }
}

function member(json: Json | undefined, name: string): Json | undefined {
  if (json != null && !isObject(json)) throw new DecodeError(`json: expected an object with the field ${name}`);
  return json?.[name] ?? undefined;
}

function checkAvoidedPods(json: Json, check: Check): void {
  const entries = member(json, 'preferAvoidPods') ?? [];
  if (!Array.isArray(entries)) throw new DecodeError('json: preferAvoidPods must be a list');
  check.each(entries, (entry, at) => {
    const owner = member(member(entry, 'podSignature'), 'podController');
    if (!owner) at.at('PodSignature').required();
    else if (member(owner, 'controller') !== true)
      at.at('PodSignature.PodController.Controller').invalid(false, 'must point to a controller');
  });
}
