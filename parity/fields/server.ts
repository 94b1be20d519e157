// A connection that never throws and never waits long. No answer is {status: 0, failure}.
import type { Subject } from '../../bench/subject.ts';
import { Connection } from '../support/connection.ts';

const TIMEOUT_MS = 5000;
const TIMEOUTS_PER_TOPIC = 8;
const TIMED_OUT = { status: 0, failure: `no answer in ${TIMEOUT_MS / 1000} s` };

function parse({ status, headers, bytes }) {
  const warnings = [headers.warning ?? []].flat().flatMap((header) => header.split(/, (?=\d{3} \S+ ")/));
  try {
    return { status, warnings, body: JSON.parse(bytes) };
  } catch {
    return { status, warnings, body: bytes.toString() };
  }
}

export const succeeded = ({ status }) => status >= 200 && status < 300;

export function openServer(server: Subject) {
  const clients = new Set<Connection>();
  const timeouts = new Map();
  let client: Connection | undefined;
  let hung = false;
  let closed = false;

  async function attempt(method, path, body) {
    if (closed) return { status: 0, failure: 'closed' };
    client ??= new Connection(server);
    const used = client;
    clients.add(used);
    let timer: NodeJS.Timeout | undefined;
    try {
      const deadline = new Promise((resolve) => (timer = setTimeout(resolve, TIMEOUT_MS, TIMED_OUT)));
      return await Promise.race([used.request(method, path, body).then(parse), deadline]);
    } catch (error) {
      if (client === used) client = undefined;
      return { status: 0, failure: error.message };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Gives up on a topic (a resource) that keeps timing out, and on a server that does not even answer /readyz. */
  async function request(topic, method, path, body) {
    if (hung || timeouts.get(topic) >= TIMEOUTS_PER_TOPIC)
      return { status: 0, failure: 'not sent, after earlier time-outs' };
    const answer = await attempt(method, path, body);
    if (answer === TIMED_OUT) {
      timeouts.set(topic, (timeouts.get(topic) ?? 0) + 1);
      client = undefined; // the stuck stream would count against this connection's limit for ever
      hung ||= (await attempt('GET', '/readyz')) === TIMED_OUT;
    }
    return answer;
  }

  function close() {
    closed = true;
    for (const each of clients) each.close();
  }

  return { request, close };
}
