import type { Access, Decision } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';
import { encodeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { internalError } from '../machinery/errors/status-error.ts';
import { formatIp, parseIp } from '../machinery/ip.ts';
import { parseOwnJsonInSteps } from '../machinery/json/parse.ts';
import { alreadyWritten, stringify } from '../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asJson } from '../machinery/object.ts';
import { finish, oneStep, type Steps } from '../machinery/steps/steps.ts';
import { formatMicroTime } from '../machinery/time.ts';
import { type Exchange, headerText, headerValues } from '../net/exchange.ts';
import type { Trace } from '../observability/trace.ts';
import { latencyAnnotations } from './latency.ts';
import type { Rule, Stage } from './policy.ts';
import type { Queue } from './queue.ts';

const MAX_USER_AGENT_BYTES = 1024;
const MAX_FORWARDED_HOPS = 1024;
const TRUNCATED = 'audit.k8s.io/truncated';
const IDENTITY = ['namespace', 'name', 'uid', 'resourceVersion'] as const;

export interface AuditedRequest {
  readonly exchange: Exchange;
  readonly access: Access;
  readonly auditId: string;
  readonly receivedAt: number;
  readonly isLongRunning: boolean;
  readonly trace: Trace;
  readonly earlyAnnotations: Iterable<[key: string, value: string]> | undefined;
}

const timestamp = (milliseconds: number): string =>
  formatMicroTime(Math.floor(milliseconds / 1000), (milliseconds % 1000) * 1000);

const userInfo = (user: User | undefined): object =>
  user ? { username: user.name, uid: user.uid, groups: user.groups, extra: user.extra } : {};

/** Only the last is certain: a client can claim any others. */
function sourceIps(exchange: Exchange): string[] {
  const addresses = (texts: readonly (string | undefined)[]): string[] =>
    texts.flatMap((text) => parseIp(text?.trim()) ?? []).map(formatIp);
  const hops = addresses(headerValues(exchange, 'x-forwarded-for')[0]?.split(',', MAX_FORWARDED_HOPS) ?? []);
  const [real] = addresses(headerValues(exchange, 'x-real-ip').slice(0, 1));
  if (real && !hops.includes(real)) hops.push(real);
  const [peer] = addresses([exchange.socket.remoteAddress?.split('%')[0]]);
  return peer && peer !== hops.at(-1) ? [...hops, peer] : hops;
}

function userAgentOf({ headers: { 'user-agent': sent = '' } }: Exchange): string | undefined {
  const text = headerText(sent.slice(0, MAX_USER_AGENT_BYTES));
  return sent.length > MAX_USER_AGENT_BYTES ? `${text}...TRUNCATED` : text || undefined;
}

/** The object, the items of a list, and those in the rows of a Table. */
function omitManagedFields(value: Json): void {
  if (!isObject(value)) return;
  const listed = (list: Json | undefined): Json[] => (Array.isArray(list) ? list : []);
  const inRows = value.kind === 'Table' ? listed(value.rows).map((row) => isObject(row) && row.object) : [];
  for (const object of [value, ...listed(value.items), ...inRows])
    if (isObject(object) && isObject(object.metadata)) object.metadata.managedFields = undefined;
}

/** An event is written in one piece, so its large parts are written before. */
function* written(value: Json): Steps<Json> {
  return alreadyWritten(yield* encodeJsonInSteps(undefined, value));
}

/** The events of one request. It watches the exchange for the start and the end of the answer. */
export class Trail {
  private readonly event: Record<string, unknown>;
  private readonly objectRef: Record<string, unknown> | undefined;
  private readonly annotations = new Map<string, string>();
  private status: JsonObject | undefined;

  /** `user` is absent if authentication failed, and then the refusal is the only event. */
  constructor(
    private readonly rule: Rule,
    private readonly queues: readonly Queue[],
    private readonly request: AuditedRequest,
    private readonly user: User | undefined,
  ) {
    const { exchange, access, auditId, receivedAt } = request;
    const { resource, namespace, name, group, version, subresource } = access;
    const given = Object.entries({ resource, namespace, name, apiGroup: group, apiVersion: version, subresource });
    this.objectRef = access.isResource ? Object.fromEntries(given.filter(([, value]) => value)) : undefined;
    this.event = {
      kind: 'Event',
      apiVersion: 'audit.k8s.io/v1',
      level: rule.level,
      auditID: auditId,
      requestURI: headerText(exchange.url),
      verb: access.verb,
      user: userInfo(user),
      sourceIPs: sourceIps(exchange),
      userAgent: userAgentOf(exchange),
      objectRef: this.objectRef,
      requestReceivedTimestamp: timestamp(receivedAt),
    };
    for (const [key, value] of request.earlyAnnotations ?? []) this.annotate(key, value);
    exchange.onAnswer = (code) => this.answered(code);
  }

  /** Throws a 500 if the request may not go on unrecorded. */
  async begin(): Promise<void> {
    for (const queue of this.queues) if (queue.holdsBack) await queue.caughtUp();
    const writes = this.emit('RequestReceived');
    for (const [index, written] of writes.entries()) {
      const mode = this.queues[index]?.delivery.mode;
      if (mode !== 'batch' && !(await written) && mode === 'blocking-strict')
        throw internalError('failed to store audit event');
    }
  }

  /** After the work is done, even if the client left before: what it wrote was still written. */
  end(): void {
    if (!this.user) return;
    const { exchange, isLongRunning, trace } = this.request;
    if (!isLongRunning) for (const [key, value] of latencyAnnotations(trace)) this.annotate(key, value);
    exchange.onClose(() => {
      this.event.responseStatus ??= { metadata: {}, status: 'Success', message: 'Connection closed early', code: 200 };
      void this.emit('ResponseComplete');
    });
  }

  impersonates(user: User, impersonationConstraint?: string): void {
    this.event.impersonatedUser = userInfo(user);
    if (impersonationConstraint) this.event.authenticationMetadata = { impersonationConstraint };
  }

  /** The first value for a key stays. One for the level `Request` is left out where bodies are. */
  annotate(key: string, value: string, level?: 'Request'): void {
    if (!this.annotations.has(key) && !(level && this.rule.level === 'Metadata')) this.annotations.set(key, value);
  }

  decided({ verdict, reason = '', error }: Decision): void {
    const hasFailed = verdict !== 'allow' && error;
    if (!hasFailed) this.annotate('authorization.k8s.io/decision', verdict === 'allow' ? 'allow' : 'forbid');
    this.annotate('authorization.k8s.io/reason', hasFailed ? 'internal error' : reason);
  }

  deprecated(removedIn: string | undefined): void {
    this.annotate('k8s.io/deprecated', 'true');
    if (removedIn) this.annotate('k8s.io/removed-release', removedIn);
  }

  /** `json` is asked only if the policy wants bodies. One without `metadata`, such as a patch, is kept as it is. */
  *received(json: () => Steps<string>, metadata?: Partial<Record<(typeof IDENTITY)[number], string>>): Steps {
    for (const key of IDENTITY) if (this.objectRef && metadata?.[key]) this.objectRef[key] ??= metadata[key];
    if (this.rule.level !== 'Metadata')
      this.event.requestObject ??= metadata ? yield* this.logged(yield* json()) : alreadyWritten(yield* json());
  }

  /** `json` is asked only for a Status or if the policy wants answers, and gives nothing for one that is too large. */
  responding(json: () => string | undefined, isStatus = false): void {
    finish(this.respondingInSteps(() => oneStep(json), isStatus));
  }

  *respondingInSteps(json: () => Steps<string | undefined>, isStatus = false): Steps {
    const text = isStatus || this.rule.level === 'RequestResponse' ? yield* json() : undefined;
    const status = isStatus ? yield* parseOwnJsonInSteps(text ?? '{}') : undefined;
    this.status = isObject(status) ? { ...status, kind: undefined, apiVersion: undefined, metadata: {} } : undefined;
    if (this.status?.details) this.status.details = yield* written(this.status.details);
    if (this.rule.level !== 'RequestResponse') return;
    if (text === undefined) this.annotate(TRUNCATED, 'true');
    else this.event.responseObject = yield* this.logged(text);
  }

  private *logged(text: string): Steps<Json> {
    if (!this.rule.omitManagedFields) return alreadyWritten(text.trimEnd());
    const value = yield* parseOwnJsonInSteps(text);
    omitManagedFields(value);
    return yield* written(value);
  }

  private answered(code: number): void {
    this.event.responseStatus = { metadata: {}, ...this.status, code };
    if (!this.user || this.request.isLongRunning) void this.emit('ResponseStarted');
  }

  private emit(stage: Stage): Promise<boolean>[] {
    if (this.rule.omitStages.includes(stage)) return [];
    const stageTimestamp = timestamp(stage === 'RequestReceived' ? this.request.receivedAt : Date.now());
    const annotations = this.annotations.size > 0 ? Object.fromEntries(this.annotations) : undefined;
    const event = { ...this.event, stage, stageTimestamp, annotations };
    const line = stringify(asJson(event));
    const truncated = (): string => {
      const noted = { ...annotations, [TRUNCATED]: 'true' };
      return stringify(asJson({ ...event, requestObject: undefined, responseObject: undefined, annotations: noted }));
    };
    return this.queues.map((queue) => queue.add(line, truncated));
  }
}

export interface Audit {
  /** Nothing if the policy does not want the request. `user` is absent if authentication failed. */
  trail(request: AuditedRequest, user: User | undefined): Trail | undefined;
  /** Writes what is still waiting. */
  close(): Promise<unknown>;
}
