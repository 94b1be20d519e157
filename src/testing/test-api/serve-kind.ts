import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { customResourcesOf } from '../../crds/serving/custom-resources.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Definition } from '../../registry/definition.ts';
import { Resource } from '../../registry/resource.ts';
import type { Core } from '../../server/core.ts';

export type TestObject<Spec = object> = KubeObject & { spec?: Spec; status?: object };

export interface KindRules<Spec> extends Pick<Definition<TestObject<Spec>>, 'action'> {
  /** Throws a TypeError, which the client gets as a 422. It is called for a spec that is new or has changed. */
  checkSpec?(spec: Spec, isUpdate: boolean): void;
}

/** A resource like that of a custom kind, with further rules. */
export function resourceFor<Spec extends object>(
  { installerParts, resources }: Core,
  defined: CustomResourceDefinition,
  { checkSpec, action }: KindRules<Spec>,
): Resource {
  const around = {
    ...installerParts,
    servedForms: resources.servedForms,
    isTerminating: () => false,
    load: () => defined,
  };
  const { options } = customResourcesOf(defined, around).stored as Resource;
  const usual = options.definition;
  const definition: Definition<TestObject<Spec>> = {
    ...usual,
    action,
    async validate(object, check, old, write) {
      await usual.validate?.(object, check, old, write);
      if (check.failed || (old && deepEqual(old.spec, object.spec))) return;
      try {
        checkSpec?.(object.spec ?? ({} as Spec), old !== undefined);
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        check.at('spec').forbidden(error.message);
      }
    },
  };
  const names = action ? { ...options.names, verbs: ['create'], storedAs: undefined } : options.names;
  return new Resource({ ...options, names, definition: definition as Definition<KubeObject> });
}
