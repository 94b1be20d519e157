// Routes as the two versions of OpenAPI write them.

import type { JsonObject } from '../../machinery/json/value.ts';
import { compareText } from '../../machinery/text-order.ts';
import type { Parameter, Route } from './route.ts';

const STATUS_TEXT = { 200: 'OK', 201: 'Created', 202: 'Accepted' };
/** Clients look for these on the operation itself, and do not follow a reference. */
const NEVER_SHARED = new Set(['name', 'dryRun', 'fieldValidation']);

const unlessEmpty = (list: JsonObject[]): JsonObject[] | undefined => (list.length > 0 ? list : undefined);
const byName = (a: Parameter, b: Parameter): number => compareText(a.name, b.name) || compareText(a.in, b.in);

/** Groups routes by path. A parameter that every operation of a path takes is stated once, on the path. */
function pathItems(
  routes: readonly Route[],
  writeParameter: (parameter: Parameter) => JsonObject,
  writeOperation: (route: Route, parameters: JsonObject[]) => JsonObject,
): [path: string, item: JsonObject][] {
  const lacks = (list: Parameter[], parameter: Parameter) => !list.some((other) => byName(other, parameter) === 0);
  const write = (parameters: Parameter[]) => parameters.toSorted(byName).map(writeParameter);
  return [...new Set(routes.map(({ path }) => path))].map((path) => {
    const here = routes.filter((route) => route.path === path);
    const common = here[0]?.parameters.filter((each) => !here.some((route) => lacks(route.parameters, each))) ?? [];
    const item: JsonObject = {};
    for (const route of here) {
      item[route.method] = {
        ...writeOperation(route, write(route.parameters.filter((each) => lacks(common, each)))),
        'x-kubernetes-action': route.action,
        'x-kubernetes-group-version-kind': route.kind,
      };
    }
    item.parameters = unlessEmpty(write(common));
    return [path, item];
  });
}

function responses(route: Route, content: JsonObject): JsonObject {
  const successes = route.statuses.map((status) => [status, { description: STATUS_TEXT[status], ...content }]);
  return { ...Object.fromEntries(successes), 401: { description: 'Unauthorized' } };
}

/** The first six bytes of the 64-bit FNV-1 hash. */
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, hash * 0x100000001b3n) ^ BigInt(byte);
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(hash);
  return bytes.toString('base64url', 0, 6);
}

/** The parameters that v2 states once for the whole document, under a name that ends in a hash of the parameter. */
export class SharedParameters {
  readonly byName = new Map<string, JsonObject>();
  private readonly names = new Map<string, string>();

  refer(parameter: JsonObject): JsonObject {
    const text = JSON.stringify(parameter);
    let name = this.names.get(text);
    if (!name) {
      name = `${parameter.name}-${shortHash(text)}`;
      this.names.set(text, name);
      this.byName.set(name, parameter);
    }
    return { $ref: `#/parameters/${name}` };
  }
}

export function v2PathItems(routes: readonly Route[], shared: SharedParameters): [string, JsonObject][] {
  function parameter({ type, description, name, in: place }: Parameter): JsonObject {
    const written = { uniqueItems: true, type, description, name, in: place, required: place === 'path' || undefined };
    return NEVER_SHARED.has(name) ? written : shared.refer(written);
  }

  function bodyParameter({ body, method }: Route): JsonObject[] {
    if (!body) return [];
    const written = { name: 'body', in: 'body', required: body.required || undefined, schema: body.schema };
    return [method === 'patch' || method === 'delete' ? shared.refer(written) : written];
  }

  return pathItems(routes, parameter, (route, parameters) => ({
    description: route.description,
    consumes: route.consumes,
    produces: route.produces,
    schemes: ['https'],
    tags: [route.tag],
    operationId: route.id,
    parameters: unlessEmpty([...bodyParameter(route), ...parameters]),
    responses: responses(route, { schema: route.result }),
  }));
}

export function v3PathItems(routes: readonly Route[]): [string, JsonObject][] {
  const content = (mediaTypes: string[], schema: JsonObject): JsonObject =>
    Object.fromEntries(mediaTypes.toSorted().map((mediaType) => [mediaType, { schema }]));

  function parameter({ type, description, name, in: place }: Parameter): JsonObject {
    return {
      name,
      in: place,
      description,
      required: place === 'path' || undefined,
      schema: { type, uniqueItems: true },
    };
  }

  return pathItems(routes, parameter, (route, parameters) => ({
    tags: [route.tag],
    description: route.description,
    operationId: route.id,
    parameters: unlessEmpty(parameters),
    requestBody: route.body && {
      content: content(route.consumes ?? [], route.body.schema),
      required: route.body.required || undefined,
    },
    responses: responses(route, { content: content(route.produces, route.result) }),
  }));
}
