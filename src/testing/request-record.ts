import type { ApiRequest } from '../endpoints/api-request.ts';
import type { Exchange } from '../net/exchange.ts';
import type { RecordedRequest, RequestFilter } from './api.ts';
import { requireKnownKeys } from './known-keys.ts';
import { FILTER_KEYS, factsOf, matcherOf, type RequestFacts } from './request-filter.ts';

interface Line {
  facts: RequestFacts;
  /** The exchange itself while it lasts, since its client can have the answer before the server sees it end. */
  answer: Pick<Exchange, 'status'>;
}

export class RequestRecord {
  private lines: Line[] = [];

  add(request: ApiRequest): void {
    const { exchange } = request;
    const line: Line = { facts: factsOf(request), answer: exchange };
    this.lines.push(line);
    if (line.facts.verb === 'create' && !line.facts.name)
      request.onNamed = async (name) => {
        line.facts = { ...line.facts, name };
      };
    exchange.onClose(() => {
      line.answer = { status: exchange.status };
    });
  }

  list(filter: RequestFilter = {}): RecordedRequest[] {
    requireKnownKeys('a filter', filter, FILTER_KEYS);
    const matches = matcherOf(filter);
    return this.lines.flatMap(({ facts, answer }) => (matches(facts) ? [{ ...facts, status: answer.status }] : []));
  }

  clear(): void {
    this.lines = [];
  }
}
