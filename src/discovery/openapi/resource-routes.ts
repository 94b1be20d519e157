// The routes of a resource, from its verbs and those of its subresources.
import type { ResourceInfo } from '../../contracts/resources.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import type { SubresourceFacts } from '../../releases/format.ts';
import { groupVersionKind } from '../group-version.ts';
import { builtInSchema } from './built-in-schemas.ts';
import { customKindSchema, customListSchema } from './custom-schemas.ts';
import type { Definitions } from './definitions.ts';
import { describeOperation } from './descriptions.ts';
import { pathParameters, prettyParameter, queryParameters } from './parameters.ts';
import {
  camelCase,
  capitalize,
  groupLabel,
  JSON_TYPE,
  type Method,
  OBJECT_TYPES,
  type Parameter,
  PROTOBUF_TYPE,
  type Route,
  TEXT_TYPES,
} from './route.ts';
import { pathOf } from './server-routes.ts';

const WATCH_TYPES = [...OBJECT_TYPES, `${JSON_TYPE};stream=watch`, `${PROTOBUF_TYPE};stream=watch`];
const PATCH_FORMATS = ['json-patch+json', 'merge-patch+json', 'strategic-merge-patch+json', 'apply-patch+yaml'];
const PROXY_METHODS: readonly Method[] = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch'];

/** A path, and what is found there. */
interface Target {
  path: string;
  /** How the ids of its operations end, such as `NamespacedPodStatus`. */
  noun: string;
  apiVersion: string;
  kind: string;
}

type Details = Pick<Route, 'action' | 'result'> & Partial<Route>;

export class ResourceRoutes {
  private readonly routes: Route[] = [];
  private readonly root: string;

  private constructor(
    private readonly resource: ResourceInfo,
    private readonly definitions: Definitions,
  ) {
    this.root = `/${pathOf(resource)}`;
  }

  static of(resource: ResourceInfo, definitions: Definitions): Route[] {
    return new ResourceRoutes(resource, definitions).build();
  }

  private build(): Route[] {
    const { apiVersion, kind, name, namespaced, custom, subresources } = this.resource;
    // A definition that is being deleted refuses some verbs, but still publishes them.
    const verbs = custom ? [...this.resource.verbs, 'create', 'update', 'patch'] : this.resource.verbs;
    const collection: Target = {
      path: `${namespaced ? '/namespaces/{namespace}' : ''}/${name}`,
      noun: `${namespaced ? 'Namespaced' : ''}${kind}`,
      apiVersion,
      kind,
    };
    const item = { ...collection, path: `${collection.path}/{name}` };
    const everywhere = { ...collection, path: `/${name}`, noun: `${kind}ForAllNamespaces` };
    const schema = custom
      ? customKindSchema(this.resource, this.definitions)
      : builtInSchema(this.resource.schema, this.definitions);

    if (verbs.includes('list'))
      for (const target of namespaced ? [collection, everywhere] : [collection]) this.list(target);
    if (verbs.includes('create')) this.create(collection, schema);
    if (verbs.includes('deletecollection')) this.deleteCollection(collection);
    if (verbs.includes('delete')) this.delete(item, schema);
    this.readAndWrite(item, verbs, schema);
    if (verbs.includes('watch') && !custom) {
      this.watch(item, 'watch');
      this.watch({ ...collection, noun: `${collection.noun}List` }, 'watchlist');
      if (namespaced) this.watch({ ...everywhere, noun: `${kind}ListForAllNamespaces` }, 'watchlist');
    }
    for (const subresource of subresources) this.subresource(item, subresource, schema);
    return this.routes;
  }

  private subresource(item: Target, { name, apiVersion, kind, verbs }: SubresourceFacts, parent: JsonObject): void {
    const target = {
      ...item,
      ...(this.resource.custom ? {} : { apiVersion, kind }),
      path: `${item.path}/${name}`,
      noun: item.noun + capitalize(name),
    };
    const isParent = apiVersion === item.apiVersion && kind === item.kind;
    if (name === 'log') this.log(target);
    else if (!isParent && kind.endsWith('Options')) this.connect(target, name === 'proxy');
    else {
      const schema = isParent ? parent : this.kind(apiVersion, kind);
      if (verbs.includes('create')) this.create(target, schema);
      this.readAndWrite(target, verbs, schema);
    }
  }

  private list(target: Target): void {
    const { custom, apiVersion, listKind } = this.resource;
    this.add(target, 'get', 'list', this.options('ListOptions'), {
      action: 'list',
      result: custom ? customListSchema(this.resource, this.definitions) : this.kind(apiVersion, listKind),
      produces: custom ? TEXT_TYPES : WATCH_TYPES,
    });
  }

  private watch(target: Target, action: string): void {
    this.add({ ...target, path: `/watch${target.path}` }, 'get', 'watch', this.options('ListOptions'), {
      action,
      result: this.meta('WatchEvent'),
      produces: WATCH_TYPES,
      description: `watch ${target.kind}. deprecated: list with the 'watch' parameter instead.`,
    });
  }

  private create(target: Target, schema: JsonObject): void {
    this.add(target, 'post', 'create', this.options('CreateOptions'), {
      action: 'post',
      body: { schema, required: true },
      statuses: [200, 201, 202],
      result: schema,
    });
  }

  private readAndWrite(target: Target, verbs: readonly string[], schema: JsonObject): void {
    const { custom } = this.resource;
    if (verbs.includes('get')) {
      this.add(target, 'get', 'read', custom ? this.options('GetOptions') : [], { action: 'get', result: schema });
    }
    if (verbs.includes('update')) {
      this.add(target, 'put', 'replace', this.options('UpdateOptions'), {
        action: 'put',
        body: { schema, required: true },
        statuses: [200, 201],
        result: schema,
      });
    }
    if (verbs.includes('patch')) {
      const formats = PATCH_FORMATS.filter((format) => !(custom && format.startsWith('strategic')));
      this.add(target, 'patch', 'patch', this.options('PatchOptions'), {
        action: 'patch',
        consumes: formats.map((format) => `application/${format}`),
        body: { schema: this.meta('Patch'), required: true },
        statuses: custom ? [200] : [200, 201],
        result: schema,
      });
    }
  }

  private delete(target: Target, schema: JsonObject): void {
    this.add(target, 'delete', 'delete', this.options('DeleteOptions'), {
      action: 'delete',
      body: { schema: this.meta('DeleteOptions'), required: false },
      statuses: [200, 202],
      result: this.resource.deleteReturnsObject ? schema : this.meta('Status'),
    });
  }

  private deleteCollection(collection: Target): void {
    const target = { ...collection, noun: `Collection${collection.noun}` };
    const details = { action: 'deletecollection', result: this.meta('Status') };
    const selection = this.options('ListOptions');
    if (this.resource.custom) {
      this.add(target, 'delete', 'delete', selection, details);
      return;
    }
    const query = [...this.options('DeleteOptions'), ...selection.filter(({ name }) => !/watch/i.test(name))];
    const body = { schema: this.meta('DeleteOptions'), required: false };
    this.add(target, 'delete', 'delete', query, { ...details, body });
  }

  private log(target: Target): void {
    this.add(target, 'get', 'read', this.options('PodLogOptions'), {
      action: 'get',
      produces: ['text/plain', ...OBJECT_TYPES],
      result: { type: 'string' },
    });
  }

  private connect(target: Target, isProxy: boolean): void {
    const withPath = { ...target, path: `${target.path}/{path}`, noun: `${target.noun}WithPath` };
    for (const { path, noun } of isProxy ? [target, withPath] : [target]) {
      for (const method of isProxy ? PROXY_METHODS : (['get', 'post'] as const)) {
        this.add({ ...target, path, noun: capitalize(method) + noun }, method, 'connect', [], {
          action: 'connect',
          produces: ['*/*'],
          parameters: [...pathParameters(path, target.kind), ...this.options(target.kind)],
          result: { type: 'string' },
        });
      }
    }
  }

  private add(target: Target, method: Method, verb: string, query: Parameter[], details: Details): void {
    const { group, version, custom } = this.resource;
    const label = groupLabel(group);
    this.routes.push({
      path: this.root + target.path,
      method,
      id: verb + [label, camelCase(version), camelCase(target.noun)].map(capitalize).join(''),
      tag: `${label}_${camelCase(version)}`,
      description: describeOperation(verb + target.noun) ?? `${verb} ${target.path.slice(1)}`,
      consumes: custom ? TEXT_TYPES : ['*/*'],
      produces: custom ? TEXT_TYPES : OBJECT_TYPES,
      parameters: [...pathParameters(target.path, target.kind), prettyParameter(), ...query],
      statuses: [200],
      kind: groupVersionKind(target.apiVersion, target.kind),
      ...details,
    });
  }

  private options(kind: string): Parameter[] {
    return queryParameters(this.definitions.catalog.kind('v1', kind));
  }

  private kind(apiVersion: string, kind: string): JsonObject {
    return builtInSchema(this.definitions.catalog.kind(apiVersion, kind), this.definitions);
  }

  private meta(type: string): JsonObject {
    return builtInSchema(this.definitions.catalog.type(`meta.v1.${type}`), this.definitions);
  }
}
