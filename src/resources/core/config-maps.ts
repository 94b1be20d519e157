import type { ConfigMap } from '#catalog/types/core.v1.ts';
import { decodedLength } from '../../machinery/codec/base64.ts';
import { configKey } from '../../machinery/validation/formats.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkSealed, MAX_DATA_BYTES } from './sealed.ts';

export const configMaps: ResourceDefinition = defineResource<ConfigMap>('v1', 'configmaps', {
  recheckMetadata: 'both',
  validate(configMap, check, old) {
    const { data = {}, binaryData = {} } = configMap;
    checkSealed(configMap, old, ['data', 'binaryData'], check);
    let bytes = 0;
    for (const [key, value] of Object.entries(data)) {
      const at = check.at('data').item(key);
      at.matches(key, configKey);
      at.holds(!Object.hasOwn(binaryData, key), key, 'duplicate of key present in binaryData');
      bytes += Buffer.byteLength(value);
    }
    for (const [key, value] of Object.entries(binaryData)) {
      check.at('binaryData').item(key).matches(key, configKey);
      bytes += decodedLength(value);
    }
    if (bytes > MAX_DATA_BYTES) check.item('').tooLong(MAX_DATA_BYTES);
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
