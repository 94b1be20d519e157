// The routes that belong to no resource: discovery, the version and the token issuer.
import type { ServedGroupVersion } from '../../contracts/resources.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { builtInSchema } from './built-in-schemas.ts';
import type { Definitions } from './definitions.ts';
import { describeOperation, describeType } from './descriptions.ts';
import { capitalize, groupLabel, JSON_TYPE, OBJECT_TYPES, type Route } from './route.ts';

export type RouteMaker = (definitions: Definitions) => Route;

const VERSION_INFO = 'io.k8s.apimachinery.pkg.version.Info';
const VERSION_FIELDS = [
  ...['major', 'minor', 'gitVersion', 'gitCommit', 'gitTreeState'],
  ...['buildDate', 'goVersion', 'compiler', 'platform'],
];
const OPTIONAL_VERSION_FIELDS = ['emulationMajor', 'emulationMinor', 'minCompatibilityMajor', 'minCompatibilityMinor'];

/** Where a group version is served, without the first slash. */
export const pathOf = ({ group, apiVersion }: { group: string; apiVersion: string }): string =>
  `${group ? 'apis' : 'api'}/${apiVersion}`;

function route(path: string, tag: string, id: string, produces: string[], result: JsonObject, name = id): Route {
  const description = describeOperation(name) ?? `get /${path}`;
  return { path: `/${path}/`, method: 'get', id, tag, description, produces, parameters: [], statuses: [200], result };
}

function discovery(path: string, tag: string, scope: string, subject: string, kind: string): RouteMaker {
  return (definitions) => {
    const result = builtInSchema(definitions.catalog.type(`meta.v1.${kind}`), definitions);
    const id = `get${capitalize(scope)}${subject}`;
    return { ...route(path, tag, id, OBJECT_TYPES, result, `get${subject}`), consumes: OBJECT_TYPES };
  };
}

export function groupRoute(group: string): RouteMaker {
  return discovery(`apis/${group}`, groupLabel(group), groupLabel(group), 'APIGroup', 'APIGroup');
}

export function resourceListRoute(groupVersion: ServedGroupVersion): RouteMaker {
  const { version } = groupVersion;
  const label = groupLabel(groupVersion.group);
  const scope = label + capitalize(version);
  return discovery(pathOf(groupVersion), `${label}_${version}`, scope, 'APIResources', 'APIResourceList');
}

function versionRoute(definitions: Definitions): Route {
  const result = definitions.refer(VERSION_INFO, () => {
    const { description, fields } = describeType(VERSION_INFO);
    const properties = [...VERSION_FIELDS, ...OPTIONAL_VERSION_FIELDS].sort().map((name) => {
      const hasDefault = definitions.dialect === 'v3' && VERSION_FIELDS.includes(name);
      return [name, { description: fields[name], type: 'string', default: hasDefault ? '' : undefined }];
    });
    return { description, type: 'object', required: VERSION_FIELDS, properties: Object.fromEntries(properties) };
  });
  return { ...route('version', 'version', 'getCodeVersion', [JSON_TYPE], result, 'getCode'), consumes: [JSON_TYPE] };
}

/** By the path of the v3 document that each has to itself. */
export function rootRoutes(): Map<string, RouteMaker> {
  const issuer = (path: string, tag: string, subject: string, mediaType: string): [string, RouteMaker] => [
    path,
    () => route(path, tag, `getServiceAccountIssuerOpenID${subject}`, [mediaType], { type: 'string' }),
  ];
  return new Map([
    ['api', discovery('api', 'core', 'core', 'APIVersions', 'APIVersions')],
    ['apis', discovery('apis', 'apis', '', 'APIVersions', 'APIGroupList')],
    ['version', versionRoute],
    issuer('.well-known/openid-configuration', 'WellKnown', 'Configuration', JSON_TYPE),
    issuer('openid/v1/jwks', 'openid', 'Keyset', 'application/jwk-set+json'),
  ]);
}
