// Joins the sample definitions with the reference's discovery and OpenAPI documents.

import { mapParallel } from './parallel.ts';
import { definitions } from './samples/index.ts';
import { schemaOfKind, sitesOf } from './schema.ts';

const rootOf = (apiVersion) => (apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`);

async function fetchDocument(reference, path) {
  const answer = await reference.request('discovery', 'GET', path);
  if (answer.status === 200) return answer.body;
  if (answer.status !== 404) throw new Error(`the reference failed on ${path}: ${answer.failure ?? answer.status}`);
}

function describe(definition, served, schemas, openGates) {
  const { apiVersion, kind, namespace } = definition;
  const entry = served.find((each) => each.kind === kind && !each.name.includes('/'));
  if (!entry) return undefined;
  const schema = schemaOfKind(schemas, apiVersion, kind);
  const collection = `${rootOf(apiVersion)}${entry.namespaced ? `/namespaces/${namespace}` : ''}/${entry.name}`;
  // A beta version does not change the id of a stable one, on which that one's cases depend.
  const isRival = (other) => other.kind === kind && (/beta/.test(apiVersion) || !/beta/.test(other.apiVersion));
  const ambiguous = definitions.some((other) => other !== definition && isRival(other));
  return {
    ...definition,
    id: ambiguous ? `${entry.name}.${apiVersion.replace('/', '.')}` : entry.name,
    plural: entry.name,
    collection,
    schema,
    hasStatus: served.some((each) => each.name === `${entry.name}/status`),
    samples: definition.samples
      .filter(({ needs }) => !needs || openGates.has(needs))
      .map((sample) => ({
        ...sample,
        path: `${collection}/${sample.object.metadata.name}`,
        sites: [...sitesOf(schemas, { ...sample.object, ...(sample.status && { status: sample.status }) }, schema)],
      })),
  };
}

/** For each field, the distinct values that samples give it. */
function collectExamples(resources) {
  const seen = new Map();
  for (const { field, value } of resources.flatMap((resource) => resource.samples).flatMap((sample) => sample.sites)) {
    if (!seen.has(field)) seen.set(field, new Map());
    seen.get(field).set(JSON.stringify(value), value);
  }
  return new Map([...seen].map(([field, values]) => [field, [...values.values()]]));
}

/** Resolves to {resources, skipped, schemas, examples}; `skipped` are the kinds the reference does not serve. */
export async function loadCatalog(reference) {
  const apiVersions = [...new Set(definitions.map((definition) => definition.apiVersion))];
  const discovery = await mapParallel(apiVersions, (apiVersion) => fetchDocument(reference, rootOf(apiVersion)));
  const documents = await mapParallel(apiVersions, (apiVersion) =>
    fetchDocument(reference, `/openapi/v3${rootOf(apiVersion)}`),
  );
  const schemas = Object.assign({}, ...documents.map((document) => document?.components.schemas));

  const metrics = await fetchDocument(reference, '/metrics');
  const openGates = new Set(
    [...metrics.matchAll(/^kubernetes_feature_enabled\{name="(\w+)".*\} 1$/gm)].map(([, name]) => name),
  );

  const described = definitions.map((definition) =>
    describe(definition, discovery[apiVersions.indexOf(definition.apiVersion)]?.resources ?? [], schemas, openGates),
  );
  const resources = described.filter(Boolean);
  const skipped = [...new Set(definitions.map(({ kind }) => kind))].filter(
    (kind) => !resources.some((each) => each.kind === kind),
  );
  return { resources, skipped, schemas, examples: collectExamples(resources) };
}
