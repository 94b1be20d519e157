import type {
  ConfigMapKeySelector,
  Container,
  EnvVarSource,
  FileKeySelector,
  PodSpec,
} from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import {
  configKey,
  dnsLabel,
  dnsSubdomain,
  envVarName,
  type Format,
  strictEnvVarName,
} from '../../../../machinery/validation/formats.ts';
import { nameLike } from '../../../../machinery/validation/metadata.ts';
import type { Leniency } from './context.ts';
import { checkFieldRef, checkResourceFieldRef, FIELDS_FOR_ENV } from './downward-api.ts';
import { checkRequired, eachContainer, withoutBacksteps } from './formats.ts';

const ONLY_ONE = 'may not have more than one field specified at a time';

const nameOrPrefix: Format = (name) => nameLike(dnsSubdomain)(name, true);

export function checkEnv({ env, envFrom }: Container, check: Check, allow: Leniency): void {
  const nameFormat = allow.relaxedEnvNames ? envVarName : strictEnvVarName;
  check.at('env').each(env, ({ name, value, valueFrom }, at) => {
    checkRequired(name, nameFormat, at.at('name'));
    if (valueFrom) checkValueFrom(valueFrom, value, at.at('valueFrom'), allow);
  });

  const atEnvFrom = check.at('envFrom');
  atEnvFrom.each(envFrom, ({ prefix, configMapRef, secretRef }, at) => {
    if (prefix) at.at('prefix').matches(prefix, nameFormat);
    if (configMapRef) checkRequired(configMapRef.name, nameOrPrefix, at.at('configMapRef.name'));
    if (secretRef) checkRequired(secretRef.name, nameOrPrefix, at.at('secretRef.name'));
    if (configMapRef && secretRef) atEnvFrom.invalid('', ONLY_ONE);
    if (!configMapRef && !secretRef) atEnvFrom.invalid('', 'must specify one of: `configMapRef` or `secretRef`');
  });
}

function checkValueFrom(source: EnvVarSource, value: string | undefined, check: Check, allow: Leniency): void {
  const { fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef } = source;
  if (fieldRef) checkFieldRef(fieldRef, check.at('fieldRef'), FIELDS_FOR_ENV);
  if (fieldRef?.fieldPath === 'status.hostIPs' && !allow.hostIPsField)
    check.at('fieldRef').forbidden("may not be set when feature gate 'PodHostIPs' is not enabled");
  if (resourceFieldRef) checkResourceFieldRef(resourceFieldRef, check.at('resourceFieldRef'), false);
  if (configMapKeyRef) checkKeyRef(configMapKeyRef, check.at('configMapKeyRef'));
  if (secretKeyRef) checkKeyRef(secretKeyRef, check.at('secretKeyRef'));
  if (fileKeyRef) checkFileKeyRef(fileKeyRef, check.at('fileKeyRef'));

  const count = [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef].filter(Boolean).length;
  const last = allow.envFiles ? ', `secretKeyRef` or `fileKeyRef`' : ' or `secretKeyRef`';
  if (count === 0)
    check.invalid('', `must specify one of: \`fieldRef\`, \`resourceFieldRef\`, \`configMapKeyRef\`${last}`);
  else if (value) check.invalid('', 'may not be specified when `value` is not empty');
  else if (count > 1) check.invalid('', ONLY_ONE);
}

function checkKeyRef({ name, key }: ConfigMapKeySelector, check: Check): void {
  check.at('name').matches(name, dnsSubdomain);
  checkRequired(key, configKey, check.at('key'));
}

function checkFileKeyRef({ key, volumeName, path }: FileKeySelector, check: Check): void {
  checkRequired(key, envVarName, check.at('key'));
  checkRequired(volumeName, dnsLabel, check.at('volumeName'));
  checkRequired(path, withoutBacksteps, check.at('path'));
}

/** `check` stands at the spec. */
export function checkEnvFileVolumes(spec: PodSpec, check: Check): void {
  const volumes = new Map(spec.volumes?.map((volume) => [volume.name, volume]));
  eachContainer(spec, check, ({ env }, atContainer) =>
    atContainer.at('env').each(env, ({ valueFrom }, atVariable) => {
      const name = valueFrom?.fileKeyRef?.volumeName;
      if (name === undefined) return;
      const [volume, at] = [volumes.get(name), atVariable.at('valueFrom.fileKeyRef.volumeName')];
      if (!volume) at.notFound(name);
      else if (!volume.emptyDir) at.invalid(name, 'referenced volume must be of type emptyDir');
    }),
  );
}
