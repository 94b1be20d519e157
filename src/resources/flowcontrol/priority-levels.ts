import type {
  ExemptPriorityLevelConfiguration,
  LimitedPriorityLevelConfiguration,
  PriorityLevelConfiguration,
  QueuingConfiguration,
} from '#catalog/types/flowcontrol.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { type Column, defineResource, type ResourceDefinition, type Write } from '../../registry/definition.ts';
import { FLOW_CONTROL, fixedSpec, flowStatus } from './flow-control.ts';

type Limited = LimitedPriorityLevelConfiguration;

const RESOURCE = 'prioritylevelconfigurations';
export const DEFAULT_SHARES = 30;
const MAX_QUEUES = 10_000_000;
/** A hand of queues is dealt from one hash of the flow. */
const MAX_HASH_BITS = 60;

const limitColumn = (
  name: string,
  cell: (limited: Limited) => number | null | undefined,
): Column<PriorityLevelConfiguration> => ({
  name,
  type: 'string',
  description: '',
  cell: ({ spec }) => (spec.limited && cell(spec.limited)) ?? '<none>',
});

export const priorityLevels: ResourceDefinition = defineResource<PriorityLevelConfiguration>(FLOW_CONTROL, RESOURCE, {
  recheckMetadata: 'whole',
  defaults({ spec: { exempt, limited } }) {
    if (exempt) {
      exempt.nominalConcurrencyShares ??= 0;
      exempt.lendablePercent ??= 0;
    }
    if (!limited) return;
    limited.nominalConcurrencyShares ??= DEFAULT_SHARES;
    limited.lendablePercent ??= 0;
    const { queuing } = limited.limitResponse;
    if (!queuing) return;
    queuing.queues ||= 64;
    queuing.handSize ||= 8;
    queuing.queueLengthLimit ||= 50;
  },
  generation: ({ spec }) => spec,
  validate: checkPriorityLevel,
  subresources: { status: flowStatus },
  columns: [
    nameColumn,
    textColumn('Type', ({ spec }) => spec.type),
    limitColumn('NominalConcurrencyShares', (limited) => limited.nominalConcurrencyShares),
    limitColumn('Queues', ({ limitResponse }) => limitResponse.queuing?.queues),
    limitColumn('HandSize', ({ limitResponse }) => limitResponse.queuing?.handSize),
    limitColumn('QueueLengthLimit', ({ limitResponse }) => limitResponse.queuing?.queueLengthLimit),
    ageColumn,
  ],
});

function checkPriorityLevel(level: PriorityLevelConfiguration, check: Check, _old: unknown, write: Write): void {
  const { env } = write;
  const { spec, metadata } = level;
  const { type, exempt, limited } = spec;
  const isNamedExempt = metadata.name === 'exempt';
  const [atType, atExempt, atLimited] = [check.at('spec.type'), check.at('spec.exempt'), check.at('spec.limited')];
  atType.holds(isNamedExempt === (type === 'Exempt'), type, "must be 'Exempt' if and only if `name` is 'exempt'");
  atType.oneOf(type, ['Exempt', 'Limited']);
  if (type === 'Exempt') {
    if (limited) atLimited.forbidden('must be nil if the type is not Limited');
    if (exempt) checkShares(exempt, atExempt);
  } else if (type === 'Limited') {
    if (exempt) atExempt.forbidden('must be nil if the type is Limited');
    if (atLimited.present(limited, 'must not be empty when type is Limited')) checkLimited(limited, atLimited, write);
  }

  const fixed = fixedSpec(level, RESOURCE, env.catalog);
  if (fixed && !deepEqual(isNamedExempt ? { ...spec, exempt: fixed.exempt } : spec, fixed)) {
    const shown = internalForm(env.catalog.type('flowcontrol.v1.PriorityLevelConfigurationSpec'), spec);
    const except = isNamedExempt ? " except the 'spec.exempt' field" : '';
    check.at('spec').invalid(shown, `spec of '${metadata.name}'${except} must equal the fixed value`);
  }
}

function checkShares(level: Limited | ExemptPriorityLevelConfiguration, check: Check): void {
  const shares = level.nominalConcurrencyShares ?? 0;
  check.at('nominalConcurrencyShares').holds(shares >= 0, shares, 'must be a non-negative integer');
  check.at('lendablePercent').between(level.lendablePercent, 0, 100);
}

function checkLimited(limited: Limited, check: Check, { env, apiVersion }: Write): void {
  const { borrowingLimitPercent: borrowing = 0, limitResponse } = limited;
  const { type, queuing } = limitResponse;
  if (env.features.has('ZeroLimitedNominalConcurrencyShares')) checkShares(limited, check);
  else {
    const shares = limited.nominalConcurrencyShares ?? 0;
    const field = apiVersion.endsWith('/v1beta2') ? 'assuredConcurrencyShares' : 'nominalConcurrencyShares';
    check.at(field).holds(shares > 0, shares, 'must be positive');
    check.at('lendablePercent').between(limited.lendablePercent, 0, 100);
  }
  check.at('borrowingLimitPercent').holds(borrowing >= 0, borrowing, 'if specified, must be a non-negative integer');
  check.at('limitResponse.type').oneOf(type, ['Queue', 'Reject']);
  const at = check.at('limitResponse.queuing');
  if (type === 'Reject' && queuing) at.forbidden('must be nil if limited.limitResponse.type is not Limited');
  if (type === 'Queue' && at.present(queuing, 'must not be empty if limited.limitResponse.type is Limited'))
    checkQueuing(queuing, at);
}

function checkQueuing({ queues, handSize, queueLengthLimit }: QueuingConfiguration, check: Check): void {
  check.at('queueLengthLimit').holds(queueLengthLimit > 0, queueLengthLimit, 'must be positive');
  check.at('queues').holds(queues > 0, queues, 'must be positive');
  check.at('queues').holds(queues <= MAX_QUEUES, queues, `must not be greater than ${MAX_QUEUES}`);
  const at = check.at('handSize');
  if (handSize <= 0) at.invalid(handSize, 'must be positive');
  else if (handSize > queues) at.invalid(handSize, `should not be greater than queues (${queues})`);
  else if (Math.log2(queues) * handSize > MAX_HASH_BITS) {
    const subject = `required entropy bits of deckSize ${queues} and handSize ${handSize}`;
    at.invalid(handSize, `${subject} should not be greater than ${MAX_HASH_BITS}`);
  }
}
