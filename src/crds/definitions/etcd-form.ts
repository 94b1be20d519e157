// kube-apiserver still writes a CustomResourceDefinition to etcd as v1beta1, where what all versions share stands once.
import { deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { EtcdForm } from '../../registry/definition.ts';

/** A version's field, and its name in the spec when every version has the same. */
const SHARED = Object.entries({
  schema: 'validation',
  subresources: 'subresources',
  additionalPrinterColumns: 'additionalPrinterColumns',
  selectableFields: 'selectableFields',
});

const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const objectsOf = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.map(objectOf) : []);

function withColumnPaths(version: JsonObject, from: string, to: string): JsonObject {
  const columns = objectsOf(version.additionalPrinterColumns).map(({ [from]: path, ...rest }) => ({
    ...rest,
    [to]: path,
  }));
  return { ...version, additionalPrinterColumns: columns.length > 0 ? columns : undefined };
}

export const asV1beta1: EtcdForm = {
  write(definition) {
    const given = objectOf(definition.spec);
    const versions = objectsOf(given.versions).map((version) => withColumnPaths(version, 'jsonPath', 'JSONPath'));
    const { strategy, webhook } = objectOf(given.conversion);
    const { clientConfig, conversionReviewVersions } = objectOf(webhook);
    const spec: JsonObject = {
      ...given,
      version: versions[0]?.name,
      versions,
      conversion: { strategy, webhookClientConfig: clientConfig, conversionReviewVersions },
      // Here it is true by default.
      preserveUnknownFields: given.preserveUnknownFields ?? false,
    };
    for (const [own, common] of SHARED) {
      if (!versions.every((version) => deepEqual(version[own], versions[0]?.[own]))) continue;
      spec[common] = versions[0]?.[own];
      for (const version of versions) version[own] = undefined;
    }
    return { ...definition, spec };
  },

  read(stored) {
    const given = objectOf(stored.spec);
    const listed = given.versions ? objectsOf(given.versions) : [{ name: given.version, served: true, storage: true }];
    const common = SHARED.flatMap(([own, name]) => (given[name] ? [[own, given[name]] as const] : []));
    const versions = listed.map((each) =>
      withColumnPaths({ ...each, ...Object.fromEntries(common) }, 'JSONPath', 'jsonPath'),
    );
    const {
      strategy = 'None',
      webhookClientConfig: clientConfig,
      conversionReviewVersions,
    } = objectOf(given.conversion);
    const webhook = clientConfig && { clientConfig, conversionReviewVersions: conversionReviewVersions ?? ['v1beta1'] };
    const { group, names, scope, preserveUnknownFields = true } = given;
    const conversion = { strategy, webhook };
    return {
      ...stored,
      spec: { group, names, scope: scope || 'Namespaced', versions, conversion, preserveUnknownFields },
    };
  },
};
