import type { ServedGroupVersion } from '../../contracts/resources.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';

/** The paths of one version in another server's v2 document, and whatever they refer to. */
export function* remoteEntries({ apiVersion, remote }: ServedGroupVersion): Generator<[Table, string, JsonObject]> {
  const document = parseJson(remote?.openApiV2?.text ?? '{}').value;
  const table = (name: Table): JsonObject => {
    const found = isObject(document) ? document[name] : undefined;
    return isObject(found) ? found : {};
  };
  const paths = Object.keys(table('paths')).filter((path) => `${path}/`.startsWith(`/apis/${apiVersion}/`));
  const wanted = new Map<string, [Table, string]>(paths.map((path) => [path, ['paths', path]]));
  // A Map's iterator also visits what is added on the way.
  for (const [from, name] of wanted.values()) {
    const value = getOwn(table(from), name);
    if (!isObject(value)) continue;
    yield [from, name, value];
    for (const reference of referencesIn(value)) {
      const [, to, target = ''] = /^#\/(definitions|parameters)\/(.*)$/.exec(reference) ?? [];
      if (to) wanted.set(reference, [to as Table, target]);
    }
  }
}

function referencesIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(referencesIn);
  if (!isObject(value)) return [];
  return typeof value.$ref === 'string' ? [value.$ref] : Object.values(value).flatMap(referencesIn);
}

/** The maps of a document that grow with what is served. */
export type Table = 'paths' | 'definitions' | 'parameters';
