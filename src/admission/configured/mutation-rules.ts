// Changes one request, with one parameter, by a mutating policy's expressions.

import type { MutatingAdmissionPolicySpec } from '#catalog/types/admissionregistration.v1beta1.ts';
import { CelError, listOf, type Value } from '../../cel/index.ts';
import { JSON_PATCH, OBJECT } from '../../cel/library/mutation.ts';
import { internalError } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { type KubeObject, versionOf } from '../../machinery/object.ts';
import { showKind } from '../../machinery/ownership/field-manager.ts';
import { Shapes } from '../../machinery/ownership/shape.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { adopt, asInternalError, ofSameKind } from './apply-patch.ts';
import { MutationError, UNREADABLE } from './built-json.ts';
import {
  BUDGET,
  type Conditions,
  compileConditions,
  compileStored,
  compileVariables,
  Evaluation,
  type Inputs,
  OUT_OF_BUDGET,
} from './evaluation.ts';
import { applied, patched } from './mutations.ts';
import type { DispatchParts } from './parts.ts';
import type { Subject } from './subject.ts';

/** Resolves to the object, if it has changed. Throws a MutationError, or a StatusError that no policy may ignore. */
export type Mutate = (inputs: Inputs) => Promise<KubeObject | undefined>;

export interface Mutator {
  readonly conditions: Conditions;
  readonly mutations: readonly Mutate[];
}

/** Kubernetes tries to convert the result straight to the request's version, which no built-in kind can do. */
function refuseConversion({ conversion, target, apiVersion, request }: Subject): void {
  if (!conversion || target.schema.declared) return;
  const [from, to] = [apiVersion, request.apiVersion].map((each) => `${versionOf(each)}.${request.kind}`);
  throw new MutationError(`converting (${from}) to (${to}): unknown conversion`);
}

async function patch(parts: DispatchParts, subject: Subject, result: Value): Promise<KubeObject | undefined> {
  const object = subject.object as JsonObject;
  const changed = await inTurns(subject.request.context, patched(object, result));
  refuseConversion(subject);
  const unknown: string[] = [];
  const adopted = await adopt(parts, subject, ofSameKind(changed, object), unknown).catch(asInternalError);
  if (unknown.length > 0 && !subject.target.schema.declared)
    throw internalError(`strict decoding error: ${unknown.join(', ')}`);
  return adopted;
}

async function apply(
  parts: DispatchParts,
  subject: Subject,
  result: Value,
  shapes: Shapes,
): Promise<KubeObject | undefined> {
  const { request, conversion, target } = subject;
  const object = subject.object as JsonObject;
  // Kubernetes looks for the schema in the OpenAPI document of the kind's own version, which lacks such as a Scale.
  if (request.operation === 'CONNECT' || request.apiVersion !== request.resource.apiVersion)
    throw new MutationError(`error applying patch: ${UNREADABLE}: no corresponding type for ${showKind(object)}`);
  const changed = await inTurns(
    request.context,
    applied(
      object,
      result,
      shapes.of(conversion?.schema ?? target.schema),
      parts.env.features.has('MutationTakesRepeatedKeys'),
    ),
  );
  refuseConversion(subject);
  return adopt(parts, subject, changed as JsonObject).catch((error) => {
    if (!(error instanceof DecodeError)) throw error;
    throw new MutationError(`unable to convert unstructured object to ${showKind(object)}: ${error.message}`);
  });
}

export function* compileMutator(parts: DispatchParts, spec: MutatingAdmissionPolicySpec): Steps<Mutator> {
  const { env } = parts;
  const { scope, variables } = yield* compileVariables(env, spec);
  const conditions = yield* compileConditions(env, spec.matchConditions ?? [], scope);
  const shapes = new Shapes(env.catalog.struct('meta.v1.ObjectMeta'));
  const mutations: Mutate[] = [];
  for (const { patchType, jsonPatch, applyConfiguration } of spec.mutations ?? []) {
    const isPatch = patchType === 'JSONPatch';
    const source = (isPatch ? jsonPatch : applyConfiguration)?.expression ?? '';
    const type = isPatch ? listOf(JSON_PATCH) : OBJECT;
    const expression = compileStored(env, source, { ...scope, hasPatchTypes: true }, type);
    mutations.push(async (inputs) => {
      if (!expression.program.ok) throw new MutationError(expression.program.error);
      const [result] = (await new Evaluation({ ...inputs, variables }, BUDGET).runAll([expression])) ?? [];
      if (result === undefined) throw new MutationError(OUT_OF_BUDGET);
      if (result instanceof CelError) throw new MutationError(result.message);
      return isPatch ? patch(parts, inputs.subject, result) : apply(parts, inputs.subject, result, shapes);
    });
    yield;
  }
  return { conditions: (inputs) => conditions({ ...inputs, variables, namespace: null }), mutations };
}
