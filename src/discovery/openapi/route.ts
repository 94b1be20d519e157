import type { GroupVersionKind } from '#catalog/types/meta.v1.ts';
import type { JsonObject } from '../../machinery/json/value.ts';

export const JSON_TYPE = 'application/json';
export const TEXT_TYPES = [JSON_TYPE, 'application/yaml'];
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
export const OBJECT_TYPES = [...TEXT_TYPES, PROTOBUF_TYPE];

export type Method = 'get' | 'put' | 'post' | 'delete' | 'options' | 'head' | 'patch';

export interface Parameter {
  name: string;
  in: 'path' | 'query';
  type: string;
  description: string | undefined;
}

/** One operation, in terms that both versions of OpenAPI can write. */
export interface Route {
  path: string;
  method: Method;
  id: string;
  tag: string;
  description: string;
  consumes?: string[];
  produces: string[];
  parameters: Parameter[];
  body?: { schema: JsonObject; required: boolean };
  /** The statuses of success, each of which answers with a `result`. */
  statuses: readonly (200 | 201 | 202)[];
  result: JsonObject;
  action?: string;
  kind?: GroupVersionKind;
}

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** `rbac.authorization.k8s.io` is `rbacAuthorization` in ids and tags. */
export function groupLabel(group: string): string {
  return camelCase(group.replace(/\.k8s\.io$/, '') || 'core');
}

/** An identifier cannot begin with a digit, so a leading one counts as a separator. */
export function camelCase(text: string): string {
  const [first = '', ...rest] = text.split(/^\d|\W/);
  return first + rest.map(capitalize).join('');
}
