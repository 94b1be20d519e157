// What the generator asks a running kube-apiserver, through kubectl and the current kubeconfig.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import type { Json, JsonObject } from '../../src/machinery/json/value.ts';
import type { ListSchema, MapType } from '../../src/machinery/schema/schema.ts';
import type { BootstrapFacts, GroupVersionFacts, ResourceFacts } from '../../src/releases/format.ts';

export interface OpenApiSchema {
  properties?: Record<string, OpenApiSchema>;
  required?: string[];
  items?: OpenApiSchema;
  additionalProperties?: OpenApiSchema;
  default?: Json;
  enum?: string[];
  'x-kubernetes-list-type'?: ListSchema['listType'];
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: MapType;
  'x-kubernetes-unions'?: Json;
}

type DiscoveredResource = Omit<ResourceFacts, 'storage'> & {
  group?: string;
  version?: string;
  storageVersionHash?: string;
};

/** Every other resource is stored under its own name. */
const STORAGE_PREFIXES = new Map([
  ['services', 'services/specs'],
  ['endpoints', 'services/endpoints'],
  ['nodes', 'minions'],
  ['replicationcontrollers', 'controllers'],
  ['ingresses', 'ingress'],
  ['customresourcedefinitions', 'apiextensions.k8s.io/customresourcedefinitions'],
  ['apiservices', 'apiregistration.k8s.io/apiservices'],
]);

const BOOTSTRAP_COLLECTIONS = [
  ...['clusterroles', 'clusterrolebindings', 'roles', 'rolebindings'].map(
    (name) => `rbac.authorization.k8s.io/v1/${name}`,
  ),
  'flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations',
  'flowcontrol.apiserver.k8s.io/v1/flowschemas',
  'scheduling.k8s.io/v1/priorityclasses',
];

const getText = (path: string): string =>
  execFileSync('kubectl', ['get', '--raw', path], { encoding: 'utf8', maxBuffer: 2 ** 28 });
const get = <T>(path: string): T => JSON.parse(getText(path)) as T;
const joinApiVersion = (group: string | undefined, version: string): string =>
  group ? `${group}/${version}` : version;

export const readVersion = (): string => get<{ gitVersion: string }>('/version').gitVersion.slice(1);

export function readDefinitions(): Record<string, OpenApiSchema> {
  const paths = Object.keys(get<{ paths: object }>('/openapi/v3').paths).filter((path) =>
    /^apis?($|\/(.*\/)?v\d)/.test(path),
  );
  type Document = { components: { schemas: Record<string, OpenApiSchema> } };
  return Object.assign({}, ...paths.map((path) => get<Document>(`/openapi/v3/${path}`).components.schemas));
}

export function readFeatures(): Record<string, boolean> {
  const gates = getText('/metrics').matchAll(/^kubernetes_feature_enabled\{name="(\w+)".*\} (\d)$/gm);
  return Object.fromEntries([...gates].map(([, name, open]) => [name, open === '1']));
}

/** Discovery gives only a hash of the version that is stored. */
function storedApiVersion(resource: DiscoveredResource, candidates: string[]): string {
  const hash = (apiVersion: string): string => {
    const name = `${apiVersion.includes('/') ? '' : '/'}${apiVersion}/${resource.kind}`;
    return createHash('sha256').update(name).digest().subarray(0, 8).toString('base64');
  };
  // CustomResourceDefinitions are stored in a version that is no longer served.
  const found = [...candidates, 'apiextensions.k8s.io/v1beta1'].find(
    (apiVersion) => hash(apiVersion) === resource.storageVersionHash,
  );
  if (!found) throw new Error(`no version has the storage hash of ${resource.name}`);
  return found;
}

function readResources(apiVersion: string, apiVersions: string[]): ResourceFacts[] {
  const all = get<{ resources: DiscoveredResource[] }>(
    `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`,
  ).resources;
  return all
    .filter(({ name }) => !name.includes('/'))
    .map((resource) => {
      const { storageVersionHash, ...facts } = resource;
      const subresources = all
        .filter(({ name }) => name.startsWith(`${resource.name}/`))
        .map(({ name, group, version, kind, verbs }) => ({
          name: name.slice(resource.name.length + 1),
          apiVersion: version ? joinApiVersion(group, version) : apiVersion,
          kind,
          verbs,
        }));
      const prefix = STORAGE_PREFIXES.get(resource.name) ?? resource.name;
      return {
        ...facts,
        storage: storageVersionHash ? { prefix, apiVersion: storedApiVersion(resource, apiVersions) } : undefined,
        subresources: subresources.length > 0 ? subresources : undefined,
      };
    });
}

/** The warning that comes with every request to a resource, even one that is refused. */
export function readDeprecation(apiVersion: string, { name, namespaced }: ResourceFacts): string | undefined {
  const path = `/apis/${apiVersion}/${namespaced ? 'namespaces/default/' : ''}${name}?dryRun=All`;
  const { stderr } = spawnSync('kubectl', ['create', '--raw', path, '-f', '-'], { input: '{}', encoding: 'utf8' });
  return /^Warning: (.* is deprecated .*)$/m.exec(stderr)?.[1];
}

export function readGroupVersions(apiVersions: string[]): GroupVersionFacts[] {
  type Spec = { group?: string; version: string; groupPriorityMinimum: number; versionPriority: number };
  return (
    get<{ items: { spec: Spec }[] }>('/apis/apiregistration.k8s.io/v1/apiservices')
      .items.map(({ spec }) => spec)
      // The aggregator has no APIService for itself, and lists itself before every other named group.
      .concat({ group: 'apiregistration.k8s.io', version: 'v1', groupPriorityMinimum: 18000, versionPriority: 15 })
      .map(({ group = '', version, groupPriorityMinimum, versionPriority }) => ({
        group,
        version,
        groupPriority: groupPriorityMinimum,
        versionPriority,
        resources: readResources(joinApiVersion(group, version), apiVersions),
      }))
      .sort(
        (a, b) =>
          b.groupPriority - a.groupPriority || a.group.localeCompare(b.group) || b.versionPriority - a.versionPriority,
      )
  );
}

export function readBootstrap(): BootstrapFacts {
  type Item = JsonObject & { metadata: JsonObject };
  return Object.fromEntries(
    BOOTSTRAP_COLLECTIONS.map((path) => [
      path.slice(path.lastIndexOf('/') + 1),
      get<{ items: Item[] }>(`/apis/${path}`).items.map(
        ({ metadata: { name, namespace, labels, annotations }, status: _, ...rest }) => ({
          metadata: { name, namespace, labels, annotations },
          ...rest,
        }),
      ),
    ]),
  );
}
