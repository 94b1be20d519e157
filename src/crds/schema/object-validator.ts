import { type KubernetesEnvironments, kubernetesEnvironments } from '../../cel/index.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import type { StructSchema } from '../../machinery/schema/schema.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Histogram } from '../../observability/metrics.ts';
import type { Features } from '../../releases/features.ts';
import { sentWithFloats, withFloatsAsNaN } from './as-sent.ts';
import { RuleRun, type RuleTree, ruleTreeOf } from './check-rules.ts';
import { checkEmbeddedResources, checkListTypes } from './check-structure.ts';
import { checkValues, type ValueSetting } from './check-values.ts';
import { oldUnder } from './correlate.ts';
import { Patterns } from './patterns.ts';

export { kubernetesEnvironments };

/** After one of these, a rule could meet a value that its types and costs do not allow for. */
const BLOCKING_REASONS = new Set(
  ['NotSupported', 'Required', 'TooLong', 'TooMany', 'TypeInvalid'].map((each) => `FieldValue${each}`),
);

/** All that one version's schema asks of its objects. */
export class ObjectValidator {
  private readonly setting: ValueSetting;
  /** An update may keep a value that the schema has since come to refuse. */
  private readonly ratchets: boolean;
  private readonly ratchetsStatus: boolean;
  private readonly rules: RuleTree | undefined;

  constructor(
    private readonly schema: StructSchema,
    private readonly cel: KubernetesEnvironments,
    private readonly features: Features,
    private readonly ruleTimes: Histogram,
  ) {
    this.setting = { patterns: new Patterns(), features };
    this.ratchets = features.has('CRDValidationRatcheting');
    this.ratchetsStatus = this.ratchets && features.has('CustomStatusRatcheting');
    this.rules = features.has('CustomResourceValidationExpressions') ? ruleTreeOf(schema) : undefined;
  }

  *checkValues(object: JsonObject, old: JsonObject | undefined, check: Check): Steps {
    const previous = this.ratchets ? old : undefined;
    yield* checkValues(this.schema.declared ?? {}, object, previous, check, this.setting, sentWithFloats(object));
    yield* checkEmbeddedResources(this.schema, object, check, this.features);
  }

  *checkStatus(object: JsonObject, old: JsonObject, check: Check): Steps {
    const node = this.schema.declared?.properties?.status;
    if (!node || object.status === undefined) return;
    const previous = this.ratchetsStatus ? (old.status ?? null) : undefined;
    const sent = oldUnder(sentWithFloats(object), 'status');
    const at = this.features.has('CustomStatusPaths') ? check.at('status') : check;
    yield* checkValues(node, object.status, previous, at, this.setting, sent);
  }

  /** Last, since it looks at what else has been found. */
  *checkListsAndRules(
    object: JsonObject,
    old: JsonObject | undefined,
    check: Check,
    warn: (message: string) => void,
    onlyStatus = false,
  ): Steps {
    const [now, before] = [check.apart(), check.apart()];
    yield* checkListTypes(this.schema, object, now);
    if (now.failed && old) yield* checkListTypes(this.schema, old, before);
    if (!before.failed) check.include(now);

    if (!this.rules) return;
    const ratchets = onlyStatus ? this.ratchetsStatus : this.ratchets;
    const seen = withFloatsAsNaN(this.schema, object, sentWithFloats(object));
    if (!check.causes.some(({ reason = '' }) => BLOCKING_REASONS.has(reason))) {
      const began = performance.now();
      yield* new RuleRun(this.cel.forStored, this.features, ratchets ? warn : undefined).check(
        this.rules,
        seen,
        old,
        check,
      );
      this.ruleTimes.observe((performance.now() - began) / 1000);
    } else
      check.invalid(
        null,
        'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation',
      );
  }
}
