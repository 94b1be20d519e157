import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { groupOf, joinApiVersion } from '../machinery/object.ts';
import type { Catalog } from './catalog.ts';
import type { Feature } from './features.ts';

/** `undefined` leaves a built-in resource as it is by default. */
export type ApiChoice = (apiVersion: string, resource: string) => boolean | undefined;

const MATURITIES = ['api/all', 'api/ga', 'api/beta', 'api/alpha'];

/** Resources that only exist while a gate is open. */
const GATED_RESOURCES: ReadonlyMap<string, Feature> = new Map([
  ['clustertrustbundles', 'ClusterTrustBundle'],
  ['podcertificaterequests', 'PodCertificateRequest'],
  ['podgroups', 'GenericWorkload'],
  ['storageversionmigrations', 'StorageVersionMigrator'],
  ['workloads', 'GenericWorkload'],
]);

/** Gates whose work is done on resources, so that kube-apiserver never becomes ready without those. */
const NEEDED_RESOURCES: ReadonlyMap<Feature, readonly string[]> = new Map([
  ['CoordinatedLeaderElection', ['leasecandidates']],
  ['MultiCIDRServiceAllocator', ['ipaddresses', 'servicecidrs']],
  ['MutatingAdmissionPolicy', ['mutatingadmissionpolicies', 'mutatingadmissionpolicybindings']],
  ['ValidatingAdmissionPolicy', ['validatingadmissionpolicies', 'validatingadmissionpolicybindings']],
]);

const maturityOf = (apiVersion: string): string => `api/${/\d(alpha|beta)\d+$/.exec(apiVersion)?.[1] ?? 'ga'}`;

function checkSwitches({ name, release, allGroupVersions }: Catalog, switches: ReadonlyMap<string, boolean>): void {
  const offered = allGroupVersions.flatMap(({ group, version, resources }) => {
    const apiVersion = joinApiVersion(group, version);
    return [apiVersion, ...resources.map((resource) => `${apiVersion}/${resource.name}`)];
  });
  const groups = new Set(Object.keys(release.packages).map(groupOf));
  for (const [key, isOn] of switches) {
    const [group = '', version = ''] = key.split('/');
    if (offered.includes(key)) continue;
    if (!MATURITIES.includes(key) && !groups.has(group))
      throw new StartError(`--runtime-config: unknown api group in ${quote(key)}`);
    if (!isOn) continue;
    if (key === 'api/all' && switches.get('api/alpha') !== false)
      throw new StartError(
        '--runtime-config: api/all is not served, since keelson has no alpha APIs: use api/beta=true',
      );
    if (version.includes('alpha'))
      throw new StartError(`--runtime-config: ${key} is not served, since keelson has no alpha APIs`);
    // Kubernetes takes a beta version whose resources it has removed, and serves nothing for it.
    const isRemoved = version.includes('beta') && Object.hasOwn(release.packages, key);
    if (!MATURITIES.includes(key) && !isRemoved)
      throw new StartError(`--runtime-config: ${key} is not served by Kubernetes ${name}`);
  }
}

function checkNeeds({ name, release, features, allGroupVersions: all }: Catalog, choice: ApiChoice): void {
  const has = (resource: string) => (facts: { resources: { name: string }[] }) =>
    facts.resources.some((each) => each.name === resource);
  const refuseAlpha = (gate: Feature): never => {
    throw new StartError(`--feature-gates: in ${name}, ${gate} needs an alpha API, and keelson has none`);
  };
  // Before that API became beta, pods named their claims in another way.
  if (features.has('DynamicResourceAllocation') && !all.some(has('resourceclaims')))
    refuseAlpha('DynamicResourceAllocation');
  for (const [gate, resources] of NEEDED_RESOURCES) {
    for (const resource of features.has(gate) ? resources : []) {
      if (release.groupVersions.some(has(resource))) continue;
      const { group, version } = all.find(has(resource)) ?? refuseAlpha(gate);
      if (!choice(`${group}/${version}`, resource))
        throw new StartError(`--feature-gates: ${gate} needs --runtime-config=${group}/${version}=true`);
    }
  }
}

/**
 * Says whether a built-in resource is served, by the narrowest of the switches that covers it. Throws a StartError if
 * they turn on what keelson lacks, or leave off what a gate needs.
 */
export function servedByConfig(catalog: Catalog, given: ReadonlyMap<string, boolean> = new Map()): ApiChoice {
  // The core group can be written as v1, /v1 or api/v1.
  const switches = new Map([...given].map(([key, isOn]) => [key.replace(/^(?:api)?\/(?=v1(?:\/|$))/, ''), isOn]));
  checkSwitches(catalog, switches);
  const choice: ApiChoice = (apiVersion, resource) => {
    const gate = GATED_RESOURCES.get(resource);
    if (gate && !catalog.features.has(gate)) return false;
    return [`${apiVersion}/${resource}`, apiVersion, maturityOf(apiVersion), 'api/all']
      .map((key) => switches.get(key))
      .find((state) => state !== undefined);
  };
  checkNeeds(catalog, choice);
  return choice;
}
