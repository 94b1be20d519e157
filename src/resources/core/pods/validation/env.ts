import type { ConfigMapKeySelector, Container, EnvVarSource } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import {
  configKey,
  dnsSubdomain,
  envVarName,
  type Format,
  strictEnvVarName,
} from '../../../../machinery/validation/formats.ts';
import { nameLike } from '../../../../machinery/validation/metadata.ts';
import type { Leniency } from './context.ts';
import { checkFieldRef, checkResourceFieldRef, FIELDS_FOR_ENV } from './downward-api.ts';
import { checkRequired } from './formats.ts';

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

  const count = [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, fileKeyRef].filter(Boolean).length;
  if (count === 0)
    check.invalid('', 'must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
  else if (value) check.invalid('', 'may not be specified when `value` is not empty');
  else if (count > 1) check.invalid('', ONLY_ONE);
}

function checkKeyRef({ name, key }: ConfigMapKeySelector, check: Check): void {
  check.at('name').matches(name, dnsSubdomain);
  checkRequired(key, configKey, check.at('key'));
}
