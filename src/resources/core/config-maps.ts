import type { ConfigMap } from '#catalog/types/core.v1.ts';
import { decodedLength } from '../../machinery/codec/base64.ts';
import { STEP_SIZE, type Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { configKey } from '../../machinery/validation/formats.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { checkImmutable, MAX_DATA_BYTES } from './immutable.ts';

function* checkData({ data = {}, binaryData = {} }: ConfigMap, check: Check): Steps {
  let bytes = 0;
  const checkText = (key: string): void => {
    const at = check.at('data').item(key);
    at.matches(key, configKey);
    at.holds(!Object.hasOwn(binaryData, key), key, 'duplicate of key present in binaryData');
    bytes += Buffer.byteLength(data[key] ?? '');
  };
  const checkBinary = (key: string): void => {
    check.at('binaryData').item(key).matches(key, configKey);
    bytes += decodedLength(binaryData[key] ?? '');
  };
  yield* check.eachInSteps(Object.keys(data), checkText, STEP_SIZE);
  yield* check.eachInSteps(Object.keys(binaryData), checkBinary, STEP_SIZE);
  if (bytes > MAX_DATA_BYTES) check.item('').tooLong(MAX_DATA_BYTES);
}

export const configMaps: ResourceDefinition = defineResource<ConfigMap>('v1', 'configmaps', {
  recheckMetadata: 'both',
  validate(configMap, check, old, { context }) {
    checkImmutable(configMap, old, ['data', 'binaryData'], check);
    return inTurns(context, checkData(configMap, check));
  },
  columns: [
    nameColumn,
    countColumn(
      'Data',
      ({ data = {}, binaryData = {} }) => Object.keys(data).length + Object.keys(binaryData).length,
      'string',
    ),
    ageColumn,
  ],
});
