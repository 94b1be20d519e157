// The settings of the admission plugin ImagePolicyWebhook.
import type { ImagePolicy } from '../../admission/optional/image-policy-webhook.ts';
import type { Json } from '../../machinery/json/value.ts';
import type { Warn } from '../read-source.ts';
import { Fields } from './fields.ts';
import { readKubeconfig } from './kubeconfig.ts';

/** -1 is no time at all, and 0 is the default. */
function timeIn(fields: Fields, name: string, byDefault: number, most: number): number {
  const value = fields.integer(name, -1, most);
  return value === -1 ? 0 : value || byDefault;
}

export function imagePolicyIn(settings: Json, warn: Warn): Omit<ImagePolicy, 'outbound'> {
  const fields = new Fields(settings, '', warn)
    .child('imagePolicy')
    .only('kubeConfigFile', 'allowTTL', 'denyTTL', 'retryBackoff', 'defaultAllow');
  return {
    allowedMs: timeIn(fields, 'allowTTL', 300, 1800) * 1000,
    refusedMs: timeIn(fields, 'denyTTL', 30, 1800) * 1000,
    firstPauseMs: timeIn(fields, 'retryBackoff', 500, 300_000),
    failsOpen: fields.boolean('defaultAllow'),
    endpoint: fields.parsed('kubeConfigFile', (path) =>
      readKubeconfig({ path }, "the image policy webhook's kubeconfig"),
    ),
  };
}
