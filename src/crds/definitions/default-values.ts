// A default must be a value that its own schema would keep and accept.

import type { Environment } from '../../cel/index.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import type { Json } from '../../machinery/json/value.ts';
import type { Schema, StructSchema } from '../../machinery/schema/schema.ts';
import { finish, type Steps } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import { RuleRun, ruleTreeOf } from '../schema/check-rules.ts';
import { checkEmbeddedResources } from '../schema/check-structure.ts';
import { checkValues, type ValueSetting } from '../schema/check-values.ts';
import { type Declared, isResourceField, schemaOf } from '../schema/from-declared.ts';
import { prune } from '../schema/prune.ts';

export interface DefaultSetting extends ValueSetting {
  readonly objectMeta: StructSchema;
  readonly environment: Environment;
}

/** Puts a value where its default would go, in an otherwise bare resource. */
type Embed = (value: Json) => Json;

export function* checkDefaults(root: Schema, atRoot: Check, setting: DefaultSetting): Steps {
  const { objectMeta, environment, features } = setting;
  const anyResource = schemaOf({
    type: 'object',
    'x-kubernetes-embedded-resource': true,
    'x-kubernetes-preserve-unknown-fields': true,
  });
  const rules = new RuleRun(environment, features, () => {});

  function checkAsMetadata(value: Json, embed: Embed, check: Check): void {
    const found = Check.root();
    try {
      finish(checkEmbeddedResources(anyResource, prune(anyResource, embed(value), { objectMeta }), found, features));
      if (found.failed) check.invalid(value, `must result in valid metadata: ${found.summary()}`);
    } catch (error) {
      check.invalid(value, `must result in valid metadata: ${messageOf(error)}`);
    }
  }

  function checkAsValue(schema: Schema, declared: Declared, value: Json, check: Check): void {
    const unknownFields: string[] = [];
    try {
      const pruned = prune(schema, value, { objectMeta, unknownFields, keepsNulls: true });
      const isUnknown = unknownFields.some((message) => !/["\].]metadata\./.test(message));
      if (isUnknown) check.invalid(value, 'must not have unknown fields');
      // The definition is stored with the metadata in its defaults as it was decoded.
      else declared.default = pruned;
      finish(checkEmbeddedResources(schema, pruned, check, features));
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      check.invalid(value, error.message);
    }
  }

  function* visit(schema: Schema, check: Check, embed: Embed | undefined): Steps {
    const { declared = {} } = schema;
    const value = declared.default;
    if (value !== undefined) {
      yield;
      const found = check.at('default').apart();
      if (embed) checkAsMetadata(value, embed, found);
      else checkAsValue(schema, declared, value, found);
      const before = found.causes.length;
      if (!embed || before === 0) yield* checkValues(declared, value, undefined, found, setting);
      const tree = found.causes.length === before && ruleTreeOf(schema);
      if (tree) yield* rules.check(tree, value, undefined, found);
      if (tree && found.causes.length === before) yield* rules.check(tree, value, value, found);
      check.include(found);
    }
    if (schema.kind === 'list') yield* visit(schema.items, check.at('items'), embed && ((item) => embed([item])));
    for (const { name, schema: inner } of schema.kind === 'struct' ? schema.fields : []) {
      const isOwn = schema.kind === 'struct' && schema.embeddedResource && isResourceField(name);
      const around: Embed | undefined = isOwn
        ? (given) => ({ apiVersion: 'validation/v1', kind: 'Validation', [name]: given })
        : embed && ((given) => embed({ [name]: given }));
      yield* visit(inner, check.at('properties').item(name), around);
    }
  }

  yield* visit(root, atRoot, undefined);
}
