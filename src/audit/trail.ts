import { isIP } from 'node:net';
import type { Access } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';
import { type Exchange, headerText } from '../http/exchange.ts';
import { internalError } from '../machinery/errors/status-error.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import { stringify } from '../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asJson } from '../machinery/object.ts';
import { formatMicroTime } from '../machinery/time.ts';
import type { Rule, Stage } from './policy.ts';
import type { Queue } from './queue.ts';

const MAX_USER_AGENT_LENGTH = 1024;

export interface AuditedRequest {
  readonly exchange: Exchange;
  readonly access: Access;
  readonly auditId: string;
  readonly receivedAt: number;
  readonly isLongRunning: boolean;
}

const timestamp = (milliseconds: number): string =>
  formatMicroTime(Math.floor(milliseconds / 1000), (milliseconds % 1000) * 1000);

const userInfo = (user: User | undefined): object =>
  user ? { username: user.name, uid: user.uid, groups: user.groups, extra: user.extra } : {};

/** Only the last is certain: a client can claim any others. */
function sourceIps({ headers, socket }: Exchange): string[] {
  const claimed = `${headers['x-forwarded-for'] ?? ''},${headers['x-real-ip'] ?? ''}`.split(',', 32);
  const peer = socket.remoteAddress?.replace(/^::ffff:(?=\d+\.)/, '') ?? '';
  return [...new Set(claimed.map((each) => each.trim()).filter((each) => isIP(each) && each !== peer)), peer];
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
      userAgent: headerText(exchange.headers['user-agent'] ?? '').slice(0, MAX_USER_AGENT_LENGTH) || undefined,
      objectRef: this.objectRef,
      requestReceivedTimestamp: timestamp(receivedAt),
    };
    exchange.onAnswer = (code) => this.answered(code);
  }

  /** Throws a 500 if the request may not go on unrecorded. */
  async begin(): Promise<void> {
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
    this.request.exchange.onClose(() => {
      this.event.responseStatus ??= { metadata: {}, status: 'Success', message: 'Connection closed early', code: 200 };
      this.emit('ResponseComplete');
    });
  }

  impersonates(user: User): void {
    this.event.impersonatedUser = userInfo(user);
  }

  /** The first value for a key stays. */
  annotate(key: string, value: string): void {
    if (!this.annotations.has(key)) this.annotations.set(key, value);
  }

  /** `json` is asked only if the policy wants bodies. */
  received(json: () => string, metadata?: { name?: string; uid?: string; resourceVersion?: string }): void {
    for (const key of ['name', 'uid', 'resourceVersion'] as const)
      if (this.objectRef && metadata?.[key]) this.objectRef[key] ??= metadata[key];
    if (this.rule.level !== 'Metadata') this.event.requestObject ??= this.logged(json());
  }

  /** `json` is asked only if the policy wants answers, and gives nothing for one that is too large. */
  responding(json: () => string | undefined, status?: object): void {
    this.status = status && { ...asJson(status), kind: undefined, apiVersion: undefined };
    if (this.rule.level !== 'RequestResponse') return;
    const text = json();
    if (text === undefined) this.annotate('audit.k8s.io/truncated', 'true');
    else this.event.responseObject = this.logged(text);
  }

  private logged(text: string): Json {
    const value = parseOwnJson(text);
    if (!this.rule.omitManagedFields || !isObject(value)) return value;
    for (const object of [value, ...(Array.isArray(value.items) ? value.items : [])])
      if (isObject(object) && isObject(object.metadata)) object.metadata.managedFields = undefined;
    return value;
  }

  private answered(code: number): void {
    this.event.responseStatus = { metadata: {}, ...this.status, code };
    if (!this.user || this.request.isLongRunning) this.emit('ResponseStarted');
  }

  private emit(stage: Stage): Promise<boolean>[] {
    if (this.rule.omitStages.includes(stage)) return [];
    const stageTimestamp = timestamp(stage === 'RequestReceived' ? this.request.receivedAt : Date.now());
    const annotations = this.annotations.size > 0 ? Object.fromEntries(this.annotations) : undefined;
    const line = stringify(asJson({ ...this.event, stage, stageTimestamp, annotations }));
    return this.queues.map((queue) => queue.add(line));
  }
}
