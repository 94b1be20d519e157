// The versions of flow control before v1. keelson works in v1 whether or not a release serves it.
import type { FlowSchema, PriorityLevelConfiguration } from '#catalog/types/flowcontrol.v1.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { defineForm, type Form, type ResourceDefinition } from '../../registry/definition.ts';
import { flowSchemas } from './flow-schemas.ts';
import { DEFAULT_SHARES, priorityLevels } from './priority-levels.ts';

const GROUP = 'flowcontrol.apiserver.k8s.io';
/** How a later kube-apiserver stores no shares in v1beta3, where zero stands for the default. */
const MEANS_ZERO = 'flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares';

type Level = PriorityLevelConfiguration;
type SharesField = 'nominalConcurrencyShares' | 'assuredConcurrencyShares';
type BetaLevel = KubeObject & {
  spec: Omit<Level['spec'], 'limited'> & { limited?: Partial<Record<SharesField, number | null>> };
};

const schemaForm: Form<FlowSchema, FlowSchema> = {
  read: (stored) => stored,
  write: (shown) => ({ ...shown, apiVersion: flowSchemas.apiVersion }),
  defaults: (shown, features) => flowSchemas.definition.defaults?.(shown, features),
};

function renamed<T extends BetaLevel>(level: T, from: SharesField, to: SharesField): T {
  if (!level.spec.limited) return level;
  const { [from]: shares, ...others } = level.spec.limited;
  return { ...level, spec: { ...level.spec, limited: { ...others, [to]: shares } } };
}

const levelForm = (shares: SharesField): Form<BetaLevel, BetaLevel> => ({
  read: (stored) => renamed(stored, 'nominalConcurrencyShares', shares),
  write: (shown) => ({ ...renamed(shown, shares, 'nominalConcurrencyShares'), apiVersion: priorityLevels.apiVersion }),
  defaults(shown, features) {
    const { metadata, spec } = shown;
    priorityLevels.definition.defaults?.(shown, features);
    if (!spec.limited) return;
    // v1's default is in a field that v1beta2 lacks.
    if (shares !== 'nominalConcurrencyShares') delete spec.limited.nominalConcurrencyShares;
    const { [MEANS_ZERO]: meansZero, ...others } = metadata.annotations ?? {};
    if (meansZero === undefined || !features.has('ZeroLimitedNominalConcurrencyShares'))
      spec.limited[shares] ||= DEFAULT_SHARES;
    else metadata.annotations = others;
  },
});

export const FLOW_CONTROL_BETAS: readonly ResourceDefinition[] = [
  defineForm(`${GROUP}/v1beta3`, flowSchemas.resource, { of: flowSchemas, ...schemaForm }),
  defineForm(`${GROUP}/v1beta2`, flowSchemas.resource, { of: flowSchemas, ...schemaForm }),
  defineForm(`${GROUP}/v1beta3`, priorityLevels.resource, {
    of: priorityLevels,
    ...levelForm('nominalConcurrencyShares'),
  }),
  defineForm(`${GROUP}/v1beta2`, priorityLevels.resource, {
    of: priorityLevels,
    ...levelForm('assuredConcurrencyShares'),
  }),
];
