// What flow schemas and priority levels have in common.
import type { FlowSchema, PriorityLevelConfiguration } from '#catalog/types/flowcontrol.v1.ts';
import { asObject } from '../../machinery/object.ts';
import type { Rules } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';

type FlowObject = FlowSchema | PriorityLevelConfiguration;

export const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';

/** Without the objects named `exempt` and `catch-all`, a request could match nothing, so their specs are fixed. */
export function fixedSpec<T extends FlowObject>(
  { metadata }: T,
  resource: string,
  catalog: Catalog,
): T['spec'] | undefined {
  if (metadata.name !== 'exempt' && metadata.name !== 'catch-all') return undefined;
  const objects = catalog.bootstrap(resource).map((json) => asObject<T>(json));
  return objects.find((object) => object.metadata.name === metadata.name)?.spec;
}

export const flowStatus: Rules<FlowObject, FlowObject> = {
  ignored: [['metadata'], ['spec']],
  recheckMetadata: 'nothing',
  prepare(object, old) {
    object.metadata = { ...old.metadata, managedFields: object.metadata.managedFields };
  },
  validate({ status }, check) {
    const types = new Set<string>();
    check.at('status.conditions').each(status.conditions, ({ type = '' }, at) => {
      at.at('type').unique(type, types);
      at.at('type').present(type);
    });
  },
};
