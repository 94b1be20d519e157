// The Definition of one version of a custom kind.

import type { CustomResourceDefinitionVersion } from '#catalog/types/apiextensions.v1.ts';
import { forbidden, quote } from '../../machinery/errors/status-error.ts';
import { asJson, groupOf, type KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import { checkFinalizerDomain } from '../../machinery/validation/metadata.ts';
import type { Definition, Rules, Subresource, Write } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';
import type { LazyValidation } from '../lazy-validation.ts';
import { differsFromStored, forgetFields } from '../schema/as-sent.ts';
import type { ObjectValidator } from '../schema/object-validator.ts';
import { columnsOf } from './columns.ts';
import type { CustomKind } from './custom-kind.ts';
import { checkScaleFields, customScale, keysOf, valueAt } from './scale.ts';

export interface VersionContext {
  readonly kind: CustomKind;
  readonly version: CustomResourceDefinitionVersion;
  readonly apiVersion: string;
  readonly kindName: string;
  readonly plural: string;
  readonly validation: LazyValidation;
  /** Also makes the write's commit depend on the answer. */
  isTerminating(write: Write): boolean;
}

function finalizerWarnings({ metadata }: KubeObject, old: KubeObject | undefined): string[] {
  const had = new Set(old?.metadata.finalizers);
  return (metadata.finalizers ?? []).toSorted().flatMap((finalizer) => {
    const check = Check.root();
    if (!had.has(finalizer)) checkFinalizerDomain(finalizer, check);
    const advice = `prefer a domain-qualified finalizer name ${finalizer.includes('.') ? 'including a path (/) ' : ''}to avoid accidental conflicts with other finalizer writers`;
    return check.failed ? [`metadata.finalizers: ${quote(finalizer)}: ${advice}`] : [];
  });
}

export function customDefinition({
  kind,
  version,
  apiVersion,
  kindName,
  plural,
  validation,
  isTerminating,
}: VersionContext): Definition<KubeObject> {
  const { scale, status } = version.subresources ?? {};
  let validator: ObjectValidator | undefined;

  async function validate(
    object: KubeObject,
    check: Check,
    old: KubeObject | undefined,
    write: Write,
    onlyStatus = false,
  ): Promise<void> {
    const { ObjectValidator, cel } = await validation.load();
    validator ??= new ObjectValidator(kind.schema(apiVersion), cel, write.env.features, validation.metrics.evaluation);
    return inTurns(write.context, checkObject(validator, object, check, old, write, onlyStatus));
  }

  function* checkObject(
    validator: ObjectValidator,
    object: KubeObject,
    check: Check,
    old: KubeObject | undefined,
    write: Write,
    onlyStatus: boolean,
  ): Steps {
    const [next, previous] = [asJson(object), old && asJson(old)];
    const isOwnKind = check.at('kind').holds(object.kind === kindName, object.kind, `must be ${kindName}`);
    if (
      check.at('apiVersion').holds(object.apiVersion === apiVersion, object.apiVersion, `must be ${apiVersion}`) &&
      isOwnKind
    ) {
      if (onlyStatus) yield* validator.checkStatus(next, previous ?? {}, check);
      else yield* validator.checkValues(next, previous, check);
      if (scale) checkScaleFields(scale, next, !onlyStatus, check);
    }
    yield* validator.checkListsAndRules(next, previous, check, write.warn, onlyStatus);
  }

  const statusRules: Rules<KubeObject, KubeObject> = {
    prepare(object, old) {
      forgetFields(object, (field) => field !== 'status');
      object.metadata = { ...old.metadata, managedFields: object.metadata.managedFields };
    },
    validate: (object, check, old, write) => validate(object, check, old, write, true),
    ignored: (features) => (features.has('CustomStatusDisownsMetadata') ? [['metadata'], ['spec']] : [['spec']]),
  };
  const replicasPath = (other: string): string[] | undefined => {
    const found = kind.version(other);
    return found && (found.subresources?.scale ? keysOf(found.subresources.scale.specReplicasPath) : []);
  };
  const subresources: Record<string, Subresource<KubeObject>> = {
    ...(status && { status: statusRules }),
    ...(scale && { scale: customScale(scale, replicasPath) }),
  };

  return {
    anyFinalizer: true,
    requiresVersion: true,
    defaults: (object) => kind.applyDefaults(apiVersion, asJson(object)),
    generation: (object) => [{ ...object, metadata: undefined }, differsFromStored(object)],
    prepare(object, old, write) {
      if (status) forgetFields(object, (field) => field === 'status');
      if (old || !isTerminating(write)) return;
      throw forbidden(
        { group: groupOf(apiVersion), name: plural },
        write.name,
        'create not allowed while custom resource definition is terminating',
      );
    },
    validate,
    warnings: finalizerWarnings,
    subresources,
    fields: Object.fromEntries(
      (version.selectableFields ?? []).map(({ jsonPath }) => [
        jsonPath.slice(1),
        (object: KubeObject) => String(valueAt(asJson(object), jsonPath) ?? ''),
      ]),
    ),
    columns: columnsOf(version.additionalPrinterColumns),
  };
}
