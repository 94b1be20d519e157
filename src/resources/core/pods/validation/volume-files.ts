// The volumes whose files the kubelet writes: secrets, config maps, the downward API, and projections of them.

import type {
  ClusterTrustBundleProjection,
  ConfigMapVolumeSource,
  DownwardAPIVolumeFile,
  DownwardAPIVolumeSource,
  KeyToPath,
  ProjectedVolumeSource,
  SecretVolumeSource,
} from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../../../machinery/validation/formats.ts';
import { checkLabelSelector } from '../../../../machinery/validation/labels.ts';
import { checkSignerName } from '../../../certificates/signing-request-validation.ts';
import type { PodContext } from './context.ts';
import { checkFieldRef, checkResourceFieldRef, FIELDS_FOR_FILES } from './downward-api.ts';
import { checkRequired, fileInVolume, shown } from './formats.ts';
import { checkPodCertificate } from './pod-certificate.ts';

function checkMode(mode: number | undefined, check: Check): void {
  if (mode !== undefined && (mode < 0 || mode > 0o777))
    check.invalid(mode, 'must be a number between 0 and 0777 (octal), both inclusive');
}

function checkItem({ key, path, mode }: KeyToPath, check: Check): void {
  check.at('key').present(key);
  checkRequired(path, fileInVolume, check.at('path'));
  checkMode(mode, check.at('mode'));
}

export function checkSecretVolume({ secretName, defaultMode, items }: SecretVolumeSource, check: Check): void {
  check.at('secretName').present(secretName);
  checkMode(defaultMode, check.at('defaultMode'));
  check.at('items').each(items, checkItem);
}

export function checkConfigMapVolume({ name, defaultMode, items }: ConfigMapVolumeSource, check: Check): void {
  check.at('name').present(name);
  checkMode(defaultMode, check.at('defaultMode'));
  check.at('items').each(items, checkItem);
}

/** Causes name the source, and not the item. */
function checkDownwardFile({ path, fieldRef, resourceFieldRef, mode }: DownwardAPIVolumeFile, check: Check): void {
  checkRequired(path, fileInVolume, check.at('path'));
  if (fieldRef) checkFieldRef(fieldRef, check.at('fieldRef'), FIELDS_FOR_FILES);
  else if (resourceFieldRef) checkResourceFieldRef(resourceFieldRef, check.at('resourceFieldRef'), true);
  else check.required('one of fieldRef and resourceFieldRef is required');
  if (fieldRef && resourceFieldRef)
    check.invalid('resource', 'fieldRef and resourceFieldRef can not be specified simultaneously');
  checkMode(mode, check.at('mode'));
}

export function checkDownwardVolume({ defaultMode, items = [] }: DownwardAPIVolumeSource, check: Check): void {
  checkMode(defaultMode, check.at('defaultMode'));
  for (const file of items) checkDownwardFile(file, check);
}

/** A bundle's name may begin with its signer's, in which `:` stands for `/`. */
function checkTrustBundle(source: ClusterTrustBundleProjection, check: Check, env: Environment): void {
  const { name, signerName, labelSelector, path } = source;
  if (name !== undefined && signerName !== undefined)
    check.invalid(shown(env, 'ClusterTrustBundleProjection', source), 'only one of name and signerName may be used');
  else if (name !== undefined) {
    check.at('name').present(name, 'must be a valid object name');
    const split = name.lastIndexOf(':');
    const problems =
      split === 0
        ? ['ClusterTrustBundle without signer name must not have ":" in its name']
        : dnsSubdomain(name.slice(split + 1));
    for (const problem of problems) check.at('name').invalid(name, `not a valid clustertrustbundlename: ${problem}`);
    if (labelSelector)
      check.at('labelSelector').invalid(labelSelector, 'labelSelector must be unset if name is specified');
  } else if (signerName !== undefined) {
    check.at('signerName').present(signerName, 'must be a valid signer name');
    if (check.at('signerName').present(signerName)) checkSignerName(signerName, check.at('signerName'));
    checkLabelSelector(labelSelector, check.at('labelSelector'));
  } else check.required('either name or signerName must be specified');
  checkRequired(path, fileInVolume, check.at('path'));
}

export function checkProjectedVolume(
  { defaultMode, sources }: ProjectedVolumeSource,
  check: Check,
  { allow, env }: PodContext,
): void {
  const paths = new Set<string>();
  function claim(path: string, account: string): void {
    if (path && check.holds(!paths.has(path), account, 'conflicting duplicate paths')) paths.add(path);
  }
  function checkKeys({ name = '', items }: ConfigMapVolumeSource, at: Check): void {
    at.at('name').present(name);
    at.at('items').each(items, (item, atItem) => {
      checkItem(item, atItem);
      claim(item.path, name);
    });
  }

  checkMode(defaultMode, check.at('defaultMode'));
  check.at('sources').each(sources, (source, at) => {
    const { secret, configMap, downwardAPI, serviceAccountToken: token, clusterTrustBundle, podCertificate } = source;
    if (secret) checkKeys(secret, at.at('secret'));
    if (configMap) checkKeys(configMap, at.at('configMap'));
    for (const file of downwardAPI?.items ?? []) {
      checkDownwardFile(file, at.at('downwardAPI'));
      claim(file.path, file.path);
    }
    if (token) {
      const { expirationSeconds: seconds = 0, path } = token;
      const atSeconds = at.at('serviceAccountToken.expirationSeconds');
      atSeconds.holds(seconds >= 600, seconds, 'may not specify a duration less than 10 minutes');
      atSeconds.holds(seconds <= 2 ** 32, seconds, 'may not specify a duration larger than 2^32 seconds');
      if (check.at('path').present(path) && !allow.tokenPaths) check.at('path').matches(path, fileInVolume);
    }
    if (clusterTrustBundle) {
      checkTrustBundle(clusterTrustBundle, at.at('clusterTrustBundle'), env);
      claim(clusterTrustBundle.path, clusterTrustBundle.path);
    }
    if (podCertificate) checkPodCertificate(podCertificate, at.at('podCertificate'), (path) => claim(path, path));
    if ([secret, configMap, downwardAPI, token, clusterTrustBundle, podCertificate].filter(Boolean).length > 1)
      at.forbidden('may not specify more than 1 volume type per source');
  });
}
