// Names that are kept for the webhooks, policies and bindings that are read from files.
import { STATIC_SUFFIX } from '../../contracts/admission.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { type Definition, defineResource, type ResourceDefinition } from '../../registry/definition.ts';

const RESERVED = `names ending with "${STATIC_SUFFIX}" are reserved for static manifest-based configurations and cannot be managed via the API`;

/** Defines one of this group's resources. No new object of it can have such a name. */
export const defineAdmissionResource = <T extends KubeObject>(
  apiVersion: string,
  resource: string,
  definition: Definition<T>,
): ResourceDefinition =>
  defineResource<T>(apiVersion, resource, {
    ...definition,
    async validate(object, check, old, write) {
      await definition.validate?.(object, check, old, write);
      const { name } = object.metadata;
      if (name?.endsWith(STATIC_SUFFIX) && write.env.features.has('ManifestBasedAdmissionControlConfig'))
        check.at('metadata.name').invalid(name, RESERVED);
    },
    warnings: ({ metadata: { name } }, _old, { env }) =>
      name?.endsWith(STATIC_SUFFIX) && env.features.has('StaticNameWarning') ? [`metadata.name: ${RESERVED}`] : [],
  });
