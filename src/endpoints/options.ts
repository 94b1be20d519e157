// The options of each verb, from the query.
import type { DeleteOptions, PatchOptions } from '#catalog/types/meta.v1.ts';
import { badRequest, messageOf, type StatusError } from '../machinery/errors/status-error.ts';
import { exactName, type FieldRequirement } from '../machinery/selectors/fields.ts';
import { parseDurationMs } from '../machinery/time.ts';
import { Check } from '../machinery/validation/check.ts';
import { checkManagerName, MAX_MANAGER_BYTES, UNPRINTABLE } from '../machinery/validation/metadata.ts';
import { headerText } from '../net/exchange.ts';
import type { Resource } from '../registry/resource.ts';
import { Selection } from '../registry/selection.ts';
import type { ListQuery } from '../registry/verbs/list.ts';
import { UNSAFE_OPTION } from '../registry/verbs/unreadable.ts';
import type { Features } from '../releases/features.ts';
import type { ApiRequest } from './api-request.ts';
import type { ListParameters } from './list-parameters.ts';
import { flagIn, integerIn } from './query.ts';

const META = 'meta.k8s.io';

/** `?timeout=` can bring a request's deadline closer. Returns the refusal if it is no duration. */
export function applyTimeout(request: ApiRequest): StatusError | undefined {
  const text = request.query.get('timeout');
  if (!text) return undefined;
  try {
    const milliseconds = parseDurationMs(text);
    if (milliseconds > 0) request.deadline = Math.min(request.deadline, request.startedAt + milliseconds);
    return undefined;
  } catch (error) {
    return badRequest(`invalid timeout specified in the request URL - ${messageOf(error)}`);
  }
}

function checkDryRun(dryRun: string[] | undefined, check: Check): void {
  if (dryRun?.some((value) => value !== 'All')) check.at('dryRun').unsupported(dryRun, ['All']);
}

export function writeOptions(
  { query }: ApiRequest,
  kind: 'CreateOptions' | 'UpdateOptions' | 'PatchOptions',
  isApply = false,
): PatchOptions {
  const options: PatchOptions = { kind, apiVersion: `${META}/v1` };
  if (query.size === 0 && !isApply) return options;
  options.dryRun = query.has('dryRun') ? query.getAll('dryRun') : undefined;
  options.fieldManager = query.get('fieldManager') || undefined;
  options.fieldValidation = query.get('fieldValidation') || undefined;
  if (kind === 'PatchOptions') options.force = flagIn(query, 'force');

  const check = Check.root();
  if (isApply) check.at('fieldManager').present(options.fieldManager, 'is required for apply patch');
  else if (options.force !== undefined) check.at('force').forbidden('may not be specified for non-apply patch');
  checkManagerName(options.fieldManager ?? '', check.at('fieldManager'));
  checkDryRun(options.dryRun, check);
  check.at('fieldValidation').oneOf(options.fieldValidation, ['', 'Ignore', 'Strict', 'Warn']);
  check.throwIfFailed(META, kind, '');
  return options;
}

/** Without `?fieldManager=`, a manager is named after its user agent. */
export function managerOf(request: ApiRequest): string {
  const [agent = ''] = request.header('user-agent').split('/', 1);
  if (/^[ -~]{0,128}$/.test(agent)) return agent;
  const printable = headerText(agent).replace(new RegExp(UNPRINTABLE, 'gu'), '');
  const { read } = new TextEncoder().encodeInto(printable, new Uint8Array(MAX_MANAGER_BYTES));
  return printable.slice(0, read);
}

export function deleteOptionsOf({ query }: ApiRequest): DeleteOptions {
  const [uid, resourceVersion] = [query.get('uid') ?? undefined, query.get('resourceVersion') ?? undefined];
  return {
    gracePeriodSeconds: integerIn(query, 'gracePeriodSeconds'),
    orphanDependents: flagIn(query, 'orphanDependents'),
    propagationPolicy: query.get('propagationPolicy') ?? undefined,
    preconditions: uid !== undefined || resourceVersion !== undefined ? { uid, resourceVersion } : undefined,
    dryRun: query.has('dryRun') ? query.getAll('dryRun') : undefined,
    [UNSAFE_OPTION]: flagIn(query, UNSAFE_OPTION),
  };
}

export function checkDeleteOptions(options: DeleteOptions, features?: Features, isCollection = false): void {
  const { orphanDependents, propagationPolicy, dryRun } = options;
  const check = Check.root();
  if (propagationPolicy !== undefined) {
    const at = check.at('propagationPolicy');
    const policies = ['Foreground', 'Background', 'Orphan'];
    at.holds(
      orphanDependents === undefined,
      propagationPolicy,
      'orphanDependents and deletionPropagation cannot be both set',
    );
    if (!policies.includes(propagationPolicy)) at.unsupported(propagationPolicy, [...policies, 'nil']);
  }
  checkDryRun(dryRun, check);
  if (options[UNSAFE_OPTION] && features) {
    const at = check.at(UNSAFE_OPTION);
    const others = ['propagationPolicy', 'orphanDependents', 'gracePeriodSeconds', 'preconditions'] as const;
    for (const other of features.has('UnsafeDeleteDryRun') ? others : (['dryRun', ...others] as const))
      at.holds(options[other] === undefined, true, `cannot be set together with .${other}`);
    if (isCollection && !check.failed)
      at.invalid(true, 'is not allowed with DELETECOLLECTION, try again after removing the option');
  }
  check.throwIfFailed(META, 'DeleteOptions', '');
}

export interface ListOptions extends ListQuery {
  readonly timeoutSeconds: number;
  readonly allowWatchBookmarks: boolean;
  readonly sendInitialEvents: boolean | undefined;
}

interface Watching {
  /** The old form of a watch has one in its path. */
  readonly name: string;
  readonly features: Features;
}

export function listOptions(
  { query, url }: ApiRequest,
  resource: Resource,
  namespace: string,
  watching?: Watching,
): ListOptions {
  const { fields = [], labels, limit, timeoutSeconds, problem } = url.list as ListParameters;
  if (problem) throw problem;
  const options = {
    resourceVersion: query.get('resourceVersion') ?? '',
    resourceVersionMatch: query.get('resourceVersionMatch') ?? '',
    continue: query.get('continue') ?? '',
    limit,
    timeoutSeconds,
    allowWatchBookmarks: flagIn(query, 'allowWatchBookmarks') ?? false,
    sendInitialEvents: flagIn(query, 'sendInitialEvents'),
  };
  const check = Check.root();
  if (watching) checkWatchOptions(options, watching.features, check);
  else checkListOptions(options, check);
  check.throwIfFailed(META, 'ListOptions', '');
  if (!resource.options.catalog.features.has('APIListChunking')) Object.assign(options, { limit: 0, continue: '' });
  const selected = watching?.name ? onlyNamed(watching.name, fields) : fields;
  return { selection: new Selection(resource, namespace, labels, selected), ...options };
}

/** The fields of a watch that has a name in its path. */
function onlyNamed(name: string, fields: readonly FieldRequirement[]): readonly FieldRequirement[] {
  if (fields.length === 0) return [{ field: 'metadata.name', value: name, negated: false }];
  if (exactName(fields) !== name) throw badRequest("fieldSelector metadata.name doesn't match requested name");
  return fields;
}

type UncheckedOptions = Omit<ListOptions, 'selection'>;

const NOT_WITH_CONTINUE = 'resourceVersionMatch is forbidden when continue is provided';

function checkListOptions(
  { resourceVersion, resourceVersionMatch: match, sendInitialEvents, ...rest }: UncheckedOptions,
  check: Check,
): void {
  if (match) {
    const at = check.at('resourceVersionMatch');
    if (!resourceVersion) at.forbidden('resourceVersionMatch is forbidden unless resourceVersion is provided');
    if (rest.continue) at.forbidden(NOT_WITH_CONTINUE);
    at.oneOf(match, ['Exact', 'NotOlderThan', '']);
    if (match === 'Exact' && resourceVersion === '0')
      at.forbidden('resourceVersionMatch "exact" is forbidden for resourceVersion "0"');
  }
  if (sendInitialEvents !== undefined)
    check.at('sendInitialEvents').forbidden('sendInitialEvents is forbidden for list');
}

function checkWatchOptions(
  { resourceVersionMatch: match, sendInitialEvents, ...rest }: UncheckedOptions,
  features: Features,
  check: Check,
): void {
  const at = check.at('resourceVersionMatch');
  if (sendInitialEvents !== undefined && match !== 'NotOlderThan')
    at.forbidden('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
  if (sendInitialEvents !== undefined && !features.has('WatchList'))
    check
      .at('sendInitialEvents')
      .forbidden('sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled');
  if (!match) return;
  if (sendInitialEvents === undefined)
    at.forbidden('resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided');
  at.oneOf(match, ['NotOlderThan']);
  if (rest.continue) at.forbidden(NOT_WITH_CONTINUE);
}
