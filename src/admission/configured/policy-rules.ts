// Judges one request, with one parameter, by a policy's expressions.

import type { ValidatingAdmissionPolicySpec, Validation } from '#catalog/types/admissionregistration.v1.ts';
import { BOOL, CelError, NULL, type Result, STRING } from '../../cel/index.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import {
  BUDGET,
  compileConditions,
  compileStored,
  compileVariables,
  Evaluation,
  type Expression,
  type Inputs,
  OUT_OF_BUDGET,
} from './evaluation.ts';

const MAX_MESSAGE_BYTES = 5 * 1024;
const MAX_ANNOTATION_LENGTH = 10 * 1024;

export interface Failure {
  readonly message: string;
  readonly reason?: string;
  /** Of the validation that failed. */
  readonly index?: number;
  /** It refuses the request whatever the binding's actions are. */
  readonly alwaysDenies?: boolean;
  /** An error that the failure policy lets pass. It is only counted. */
  readonly isIgnored?: boolean;
  /** What its expression took, if it comes from one. */
  readonly milliseconds?: number;
}

export type PolicyCheck = (inputs: Inputs, annotate: (key: string, value: string) => void) => Promise<Failure[]>;

function messageFor({ message = '', expression }: Validation, computed: Result | undefined): string {
  const text = typeof computed === 'string' ? computed.trim() : '';
  const isUsable = text !== '' && !text.includes('\n') && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES;
  return isUsable ? text : message.trim() || `failed expression: ${expression.trim()}`;
}

export function* compilePolicy(env: Environment, spec: ValidatingAdmissionPolicySpec): Steps<PolicyCheck> {
  const { validations = [], auditAnnotations = [], matchConditions = [] } = spec;
  const { scope, variables } = yield* compileVariables(env, spec);
  const conditions = yield* compileConditions(env, matchConditions, scope);
  const [rules, messages, annotations]: [Expression[], Expression[][], Expression[]] = [[], [], []];
  for (const { expression, messageExpression } of validations) {
    rules.push(compileStored(env, expression, scope, BOOL));
    yield;
    messages.push(
      messageExpression ? [compileStored(env, messageExpression, { ...scope, hasAuthorizer: false }, STRING)] : [],
    );
    yield;
  }
  for (const { valueExpression } of auditAnnotations) {
    annotations.push(compileStored(env, valueExpression, scope, STRING, NULL));
    yield;
  }
  const isIgnored = spec.failurePolicy === 'Ignore';
  const errorOf = (message: string, milliseconds?: number): Failure => ({ message, isIgnored, milliseconds });

  return async (given, annotate) => {
    const inputs = { ...given, variables };
    const verdict = matchConditions.length === 0 || (await conditions({ ...inputs, namespace: null }));
    if (verdict !== true) return verdict ? [errorOf(verdict.error)] : [];

    const evaluation = new Evaluation(inputs, BUDGET);
    const results = await evaluation.runAll(rules);
    if (!results) return [errorOf(OUT_OF_BUDGET)];

    // Kubernetes offers the authorizer to nothing that comes after the validations.
    const wording = new Evaluation({ ...inputs, ask: undefined }, evaluation.budget);
    const failures: Failure[] = [];
    for (const [index, validation] of validations.entries()) {
      const result = results[index];
      const milliseconds = evaluation.milliseconds[index];
      if (result instanceof CelError) failures.push(errorOf(result.message, milliseconds));
      else if (result !== true) {
        const computed = await wording.runAll(messages[index] ?? []);
        if (computed)
          failures.push({
            message: messageFor(validation, computed[0]),
            reason: validation.reason,
            index,
            milliseconds,
          });
        else failures.push(errorOf(`failed messageExpression: ${OUT_OF_BUDGET}`, milliseconds));
      }
    }
    if (annotations.length === 0) return failures;

    const annotating = new Evaluation({ ...inputs, ask: undefined }, BUDGET);
    const values = await annotating.runAll(annotations);
    if (!values) return [errorOf(OUT_OF_BUDGET)];
    for (const [index, { key }] of auditAnnotations.entries()) {
      const value = values[index];
      if (typeof value === 'string' && value.trim()) annotate(key, value.trim().slice(0, MAX_ANNOTATION_LENGTH));
      else if (value instanceof CelError && !isIgnored)
        failures.push({ message: value.message, alwaysDenies: true, milliseconds: annotating.milliseconds[index] });
    }
    return failures;
  };
}
