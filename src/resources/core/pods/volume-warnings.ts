import type { Volume, VolumeProjection } from '#catalog/types/core.v1.ts';
import { quote } from '../../../machinery/errors/status-error.ts';
import type { Features } from '../../../releases/features.ts';
import { claimSpecWarnings } from '../volumes/claim-spec.ts';

/** A warning about a pair looks no further back than this, so that a long list costs no more than its length. */
export const MAX_COMPARED = 128;

const RETIRED = new Map(
  Object.entries({
    photonPersistentDisk: 'photonPersistentDisk: deprecated in v1.11, non-functional in v1.16+',
    gitRepo: 'gitRepo: deprecated in v1.11, and disabled by default in v1.33+',
    scaleIO: 'scaleIO: deprecated in v1.16, non-functional in v1.22+',
    flocker: 'flocker: deprecated in v1.22, non-functional in v1.25+',
    storageos: 'storageOS: deprecated in v1.22, non-functional in v1.25+',
    quobyte: 'quobyte: deprecated in v1.22, non-functional in v1.25+',
    glusterfs: 'glusterfs: deprecated in v1.25, non-functional in v1.26+',
    cephfs: 'cephfs: deprecated in v1.28, non-functional in v1.31+',
    rbd: 'rbd: deprecated in v1.28, non-functional in v1.31+',
  }),
);

/** Where files come from, as a warning names it. */
type Origin = readonly [kind: string, name?: string];
type File = { path: string; origin?: Origin };

const describe = ([kind, name]: Origin): string => (name === undefined ? kind : `${kind} ${quote(name)}`);
const showFile = ({ path, origin }: File): string => (origin ? `${quote(path)} (${describe(origin)})` : quote(path));
const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path[folder.length] ?? '/') === '/';

function withoutTrailingSlashes(path: string): string {
  let end = path.length;
  while (path[end - 1] === '/') end--;
  return path.slice(0, end);
}

function projectedFiles(source: VolumeProjection): File[] {
  const { configMap, secret, downwardAPI, serviceAccountToken: token, clusterTrustBundle, podCertificate } = source;
  const from = (origin: Origin, items: readonly File[] = []): File[] => items.map(({ path }) => ({ path, origin }));
  if (configMap) return from(['ConfigMap', configMap.name], configMap.items);
  if (secret) return from(['Secret', secret.name], secret.items);
  if (clusterTrustBundle)
    return from(['ClusterTrustBundle', clusterTrustBundle.name ?? clusterTrustBundle.signerName], [clusterTrustBundle]);
  if (podCertificate) {
    const { certificateChainPath: chain, keyPath: key, credentialBundlePath: bundle } = podCertificate;
    return Object.entries({ chain, key, 'credential bundle': bundle }).flatMap(([what, path]) =>
      path ? from([`PodCertificate ${what}`], [{ path }]) : [],
    );
  }
  return token ? from(['ServiceAccountToken'], [token]) : from(['DownwardAPI'], downwardAPI?.items);
}

function warnAboutOverlaps(volume: string, origin: Origin, files: readonly File[] | undefined, warn: Warn): void {
  const earlier: File[] = [];
  for (const given of files ?? []) {
    const file = { path: withoutTrailingSlashes(given.path), origin: given.origin };
    for (const other of earlier) {
      if (isWithin(file.path, other.path) || isWithin(other.path, file.path))
        warn(
          `volume ${quote(volume)} (${describe(origin)}): overlapping paths: ${showFile(file)} with ${showFile(other)}`,
        );
    }
    if (earlier.push(file) > MAX_COMPARED) earlier.shift();
  }
}

export function warnAboutVolumes(volumes: readonly Volume[], path: string, warn: Warn, features: Features): void {
  const retired = features.has('GitRepoVolumeDriver')
    ? new Map([...RETIRED, ['gitRepo', 'gitRepo: deprecated in v1.11']])
    : RETIRED;
  volumes.forEach((volume, index) => {
    const { name, configMap, secret, downwardAPI, projected, ephemeral } = volume;
    for (const kind in volume) if (retired.has(kind)) warn(`${path}.volumes[${index}].${retired.get(kind)}`);
    const claim = ephemeral?.volumeClaimTemplate?.spec;
    if (claim) claimSpecWarnings(`${path}.volumes[${index}].ephemeral.volumeClaimTemplate.spec`, claim).forEach(warn);

    if (configMap) warnAboutOverlaps(name, ['ConfigMap', configMap.name], configMap.items, warn);
    if (secret) warnAboutOverlaps(name, ['Secret', secret.secretName], secret.items, warn);
    if (downwardAPI) warnAboutOverlaps(name, ['DownwardAPI'], downwardAPI.items, warn);
    if (!projected?.sources) return;
    const files: File[] = [];
    for (const source of projected.sources) {
      if (!Object.values(source).some(Boolean)) warn(`volume ${quote(name)} (Projected) has no sources provided`);
      for (const file of projectedFiles(source)) files.push(file);
    }
    warnAboutOverlaps(name, ['Projected'], files, warn);
  });
}

export type Warn = (message: string) => void;
