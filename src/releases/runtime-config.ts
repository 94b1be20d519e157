import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { groupOf, joinApiVersion } from '../machinery/object.ts';
import type { Catalog } from './catalog.ts';

const MATURITIES = ['api/all', 'api/ga', 'api/beta', 'api/alpha'];

const maturityOf = (apiVersion: string): string => `api/${/\d(alpha|beta)\d+$/.exec(apiVersion)?.[1] ?? 'ga'}`;

/**
 * Says whether a built-in resource is served, by the narrowest of `switches` that covers it. Throws a StartError if
 * they turn on what keelson lacks.
 */
export function servedByConfig(
  { release }: Catalog,
  given: ReadonlyMap<string, boolean>,
): (apiVersion: string, resource: string) => boolean {
  // The core group can be written as v1, /v1 or api/v1.
  const switches = new Map([...given].map(([key, isOn]) => [key.replace(/^(?:api)?\/(?=v1(?:\/|$))/, ''), isOn]));
  const isOn = (apiVersion: string, resource = ''): boolean | undefined =>
    [`${apiVersion}/${resource}`, apiVersion, maturityOf(apiVersion), 'api/all']
      .map((key) => switches.get(key))
      .find((state) => state !== undefined);

  const offered = release.groupVersions.flatMap(({ group, version, resources }) => {
    const apiVersion = joinApiVersion(group, version);
    return [apiVersion, ...resources.map(({ name }) => `${apiVersion}/${name}`)];
  });
  const groups = new Set(Object.keys(release.packages).map(groupOf));
  for (const [key, state] of switches) {
    if (offered.includes(key) || (MATURITIES.includes(key) && !state)) continue;
    if (!MATURITIES.includes(key) && !groups.has(key.split('/')[0] ?? ''))
      throw new StartError(`--runtime-config: unknown api group in ${quote(key)}`);
    if (state && key !== 'api/ga')
      throw new StartError(
        `--runtime-config: ${key} is not served, since keelson has only the APIs that are on by default`,
      );
  }
  return (apiVersion, resource) => isOn(apiVersion, resource) ?? true;
}
