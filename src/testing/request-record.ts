import type { ApiRequest } from '../endpoints/api-request.ts';
import { managerOf } from '../endpoints/options.ts';
import type { Exchange } from '../net/exchange.ts';
import type { RecordedRequest, RequestFilter } from './api.ts';
import type { Asked } from './least-rules.ts';
import { factsOf, matcherOf } from './request-filter.ts';

const MAX_LINES = 50_000;
/** The oldest go in bulk, since taking one from the front of an array moves all the others. */
const SLACK = 5000;
const MAX_TEXT_LENGTH = 1000;

const PATCH_TYPES = new Map([
  ['json-patch+json', 'json'],
  ['merge-patch+json', 'merge'],
  ['strategic-merge-patch+json', 'strategic'],
  ['apply-patch+yaml', 'apply'],
  ['apply-patch+cbor', 'apply'],
]);

interface Line {
  facts: Omit<RecordedRequest, 'status' | 'time'>;
  readonly at: number;
  /** The exchange itself while it lasts, since its client can have the answer before the server sees it end. */
  answer: Pick<Exchange, 'status'>;
}

const recorded = ({ facts, at, answer }: Line): RecordedRequest => ({
  ...facts,
  status: answer.status,
  time: new Date(at).toISOString(),
});

function detailsOf(request: ApiRequest): Line['facts'] {
  const facts = factsOf(request);
  const { verb, resource } = facts;
  const [, type = ''] = /^application\/([^;\s]+)/.exec(request.header('content-type') ?? '') ?? [];
  const isTracked = resource !== '' && ['create', 'update', 'patch'].includes(verb);
  return {
    ...facts,
    patchType: (verb === 'patch' && PATCH_TYPES.get(type)) || '',
    fieldManager: isTracked ? (request.query.get('fieldManager') || managerOf(request)).slice(0, MAX_TEXT_LENGTH) : '',
    dryRun: request.query.has('dryRun'),
    error: '',
  };
}

export class RequestRecord {
  private lines: Line[] = [];
  private readonly open = new WeakMap<ApiRequest, Line>();
  private droppedCount = 0;
  /** One of each sort of request that is no longer kept, so that the least rules stay whole. */
  private readonly dropped = new Map<string, RecordedRequest>();

  add(request: ApiRequest): void {
    const { exchange } = request;
    const line: Line = { facts: detailsOf(request), at: request.receivedAt, answer: exchange };
    this.open.set(request, line);
    if (this.lines.push(line) > MAX_LINES + SLACK) this.trim();
    if (line.facts.verb === 'create' && !line.facts.name)
      request.onNamed = async (name) => {
        line.facts = { ...line.facts, name };
      };
    exchange.onClose(() => {
      line.answer = { status: exchange.status };
    });
  }

  noteFailure(request: ApiRequest, message: string): void {
    const line = this.open.get(request);
    if (line) line.facts = { ...line.facts, error: message.slice(0, MAX_TEXT_LENGTH) };
  }

  /** How many are no longer kept. */
  get forgotten(): number {
    this.trim();
    return this.droppedCount;
  }

  list(filter: RequestFilter): RecordedRequest[] {
    const matches = matcherOf(filter);
    this.trim();
    return this.lines.filter(({ facts }) => matches(facts)).map(recorded);
  }

  askedBy(user: string): Asked[] {
    return [...this.list({ user }), ...[...this.dropped.values()].filter((each) => each.user === user)];
  }

  clear(): void {
    this.lines = [];
    this.droppedCount = 0;
    this.dropped.clear();
  }

  private trim(): void {
    for (const line of this.lines.splice(0, Math.max(this.lines.length - MAX_LINES, 0))) {
      const { user, verb, group, resource, namespace, path } = line.facts;
      const sort = [user, verb, group, resource || path, namespace, line.answer.status === 201].join('\0');
      if (this.dropped.size < MAX_LINES) this.dropped.set(sort, recorded(line));
      this.droppedCount++;
    }
  }
}
