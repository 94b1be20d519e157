// A definition becomes a Resource for each of its versions.

import type { CustomResourceDefinition, CustomResourceDefinitionVersion } from '#catalog/types/apiextensions.v1.ts';
import { quote, unclassified } from '../../machinery/errors/status-error.ts';
import { groupOf } from '../../machinery/object.ts';
import type { OtherVersion } from '../../machinery/ownership/field-manager.ts';
import { compareVersions } from '../../machinery/version-order.ts';
import type { Write } from '../../registry/definition.ts';
import { Resource } from '../../registry/resource.ts';
import type { ServedForms } from '../../registry/served-forms.ts';
import type { Catalog } from '../../releases/catalog.ts';
import type { SubresourceFacts } from '../../releases/format.ts';
import type { Store } from '../../storage/store.ts';
import type { WebhookCaller } from '../../webhooks/caller.ts';
import type { LazyValidation } from '../lazy-validation.ts';
import { CustomKind } from './custom-kind.ts';
import { CustomRepository } from './custom-repository.ts';
import { customDefinition } from './custom-rules.ts';

const VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
const SUBRESOURCE_VERBS = ['get', 'patch', 'update'];

export interface ServingParts {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly servedForms: ServedForms;
  readonly validation: LazyValidation;
  readonly caller: WebhookCaller;
  load(): CustomResourceDefinition;
  isTerminating(write: Write): boolean;
}

export interface CustomResources {
  readonly served: readonly Resource[];
  /** The version that is stored, whether or not it is served. */
  readonly stored: Resource | undefined;
}

function deprecationOf(
  { name, deprecated, deprecationWarning }: CustomResourceDefinitionVersion,
  { versions }: CustomKind,
  group: string,
  kindName: string,
): string | undefined {
  if (!deprecated || deprecationWarning) return deprecationWarning;
  const [best] = versions
    .filter((each) => each.served && !each.deprecated)
    .map((each) => each.name)
    .sort(compareVersions);
  return `${group}/${name} ${kindName} is deprecated${best && compareVersions(best, name) < 0 ? `; use ${group}/${best} ${kindName}` : ''}`;
}

/** Nothing that this returns refers to `definition`, whose schemas are large. */
export function customResourcesOf(definition: CustomResourceDefinition, around: ServingParts): CustomResources {
  const kind = new CustomKind(definition, {
    objectMeta: around.catalog.struct('meta.v1.ObjectMeta'),
    caller: around.caller,
    load: around.load,
  });
  const { metadata, spec, status } = definition;
  const facts = {
    group: spec.group,
    namespaced: spec.scope === 'Namespaced',
    names: status.acceptedNames,
    schemaId: `${metadata.uid}/${metadata.generation}`,
  };
  const resources = kind.versions.map((version) => resourceOf(kind, version, facts, around));
  return {
    served: resources.filter((_, index) => kind.versions[index]?.served),
    stored: resources.find(({ info }) => info.apiVersion === kind.storedAs),
  };
}

interface Facts {
  readonly group: string;
  readonly namespaced: boolean;
  readonly names: CustomResourceDefinition['status']['acceptedNames'];
  readonly schemaId: string;
}

function resourceOf(
  kind: CustomKind,
  version: CustomResourceDefinitionVersion,
  { group, namespaced, names, schemaId }: Facts,
  around: ServingParts,
): Resource {
  const { catalog, store, validation, isTerminating } = around;
  const { plural, singular = '', listKind = '', shortNames, categories } = names;
  const apiVersion = `${group}/${version.name}`;
  const definition = customDefinition({
    kind,
    version,
    apiVersion,
    kindName: names.kind,
    plural,
    validation,
    isTerminating,
  });
  const subresources: SubresourceFacts[] = [];
  if (version.subresources?.status)
    subresources.push({ name: 'status', apiVersion, kind: names.kind, verbs: SUBRESOURCE_VERBS });
  if (version.subresources?.scale)
    subresources.push({ name: 'scale', apiVersion: 'autoscaling/v1', kind: 'Scale', verbs: SUBRESOURCE_VERBS });

  // The entries of a version that the definition has dropped are refused, not forgotten: they still say who owns what.
  const otherVersion = (other: string): OtherVersion => {
    if (groupOf(other) !== group)
      throw unclassified(
        `${apiVersion}, Kind=${names.kind} is unstructured and is not suitable for converting to ${quote(other)}`,
      );
    if (!kind.version(other)) throw unclassified(`request to convert CR to an invalid group/version: ${other}`);
    return {
      schema: kind.schema(other),
      convert: (object) => kind.convertUnpruned(object, other),
      convertBack: (object) => kind.convertUnpruned(object, apiVersion),
    };
  };
  const collection = store.collection(`${group}/${plural}`);
  return new Resource({
    names: {
      ...{
        group,
        version: version.name,
        apiVersion,
        name: plural,
        singularName: singular,
        kind: names.kind,
        listKind,
        shortNames,
        categories,
      },
      ...{ namespaced, verbs: VERBS, subresources, storedAs: kind.storedAs, custom: true, schemaId },
      selectableFields: version.selectableFields?.map(({ jsonPath }) => jsonPath.slice(1)),
    },
    schema: () => kind.peekSchema(apiVersion),
    definition: { ...definition, deprecation: deprecationOf(version, kind, group, names.kind) },
    repository: new CustomRepository(
      { collection, apiVersion, kind: names.kind, schema: () => kind.schema(apiVersion), fields: definition.fields },
      kind,
      apiVersion,
      around.servedForms,
    ),
    catalog,
    otherVersion,
    hasStatusIn(other) {
      const { served, storage, subresources } = kind.version(other) ?? {};
      return Boolean((served || storage) && subresources?.status);
    },
    decode: (json, splitter, unknownFields, isApplied) =>
      kind.pruneInSteps(apiVersion, json, splitter, { unknownFields, keepsAll: isApplied }),
  });
}
