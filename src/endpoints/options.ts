// The options of each verb, from the query.
import type { DeleteOptions, PatchOptions } from '#catalog/types/meta.v1.ts';
import { headerText } from '../http/exchange.ts';
import { badRequest, messageOf, quote, type StatusError } from '../machinery/errors/status-error.ts';
import { type Int64, narrowInteger } from '../machinery/json/value.ts';
import { parseFieldSelector } from '../machinery/selectors/fields.ts';
import { isInt64 } from '../machinery/selectors/labels.ts';
import { parseLabelSelector } from '../machinery/selectors/parse-labels.ts';
import { parseDurationMs } from '../machinery/time.ts';
import { Check } from '../machinery/validation/check.ts';
import { checkManagerName, MAX_MANAGER_BYTES, UNPRINTABLE } from '../machinery/validation/metadata.ts';
import type { Features } from '../registry/definition.ts';
import type { Resource } from '../registry/resource.ts';
import { Selection } from '../registry/selection.ts';
import type { ListQuery } from '../registry/verbs/list.ts';
import type { ApiRequest } from './api-request.ts';
import { isTrue } from './parse-url.ts';

const META = 'meta.k8s.io';

function integer(query: URLSearchParams, name: string): Int64 | undefined {
  const text = query.get(name);
  return text === null ? undefined : parseInteger(text);
}

export function parseInteger(text: string): Int64 {
  if (isInt64(text)) return narrowInteger(BigInt(text));
  throw badRequest(
    `strconv.ParseInt: parsing ${quote(text)}: ${/^[+-]?\d+$/.test(text) ? 'value out of range' : 'invalid syntax'}`,
  );
}

const flag = (query: URLSearchParams, name: string): boolean | undefined =>
  query.has(name) ? isTrue(query.get(name)) : undefined;

/** `?timeout=` can bring a request's deadline closer. Returns the refusal if it is no duration. */
export function applyTimeout(request: ApiRequest): StatusError | undefined {
  const text = request.query.get('timeout');
  if (!text) return undefined;
  try {
    const milliseconds = parseDurationMs(text);
    if (milliseconds > 0) request.deadline = Math.min(request.deadline, request.receivedAt + milliseconds);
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
  if (kind === 'PatchOptions') options.force = flag(query, 'force');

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
    gracePeriodSeconds: integer(query, 'gracePeriodSeconds'),
    orphanDependents: flag(query, 'orphanDependents'),
    propagationPolicy: query.get('propagationPolicy') ?? undefined,
    preconditions: uid !== undefined || resourceVersion !== undefined ? { uid, resourceVersion } : undefined,
    dryRun: query.has('dryRun') ? query.getAll('dryRun') : undefined,
  };
}

export function checkDeleteOptions({ orphanDependents, propagationPolicy, dryRun }: DeleteOptions): void {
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
  { query, access }: ApiRequest,
  resource: Resource,
  namespace: string,
  watching?: Watching,
): ListOptions {
  const fields = parseFieldSelector(query.get('fieldSelector') ?? '');
  // Mostly it has been parsed for the authorizers already.
  const labels =
    access.labelSelector?.map(({ key, operator, values }) => ({ key, operator, values: new Set(values) })) ??
    parseLabelSelector(query.get('labelSelector') ?? '');
  const options = {
    resourceVersion: query.get('resourceVersion') ?? '',
    resourceVersionMatch: query.get('resourceVersionMatch') ?? '',
    continue: query.get('continue') ?? '',
    limit: Number(integer(query, 'limit') ?? 0),
    timeoutSeconds: Number(integer(query, 'timeoutSeconds') ?? 0),
    allowWatchBookmarks: flag(query, 'allowWatchBookmarks') ?? false,
    sendInitialEvents: flag(query, 'sendInitialEvents'),
  };
  const check = Check.root();
  if (watching) checkWatchOptions(options, watching.features, check);
  else checkListOptions(options, check);
  check.throwIfFailed(META, 'ListOptions', '');
  if (watching?.name) fields.unshift({ field: 'metadata.name', value: watching.name, negated: false });
  return { selection: new Selection(resource, namespace, labels, fields), ...options };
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
