// Requests by one identity. Each is recorded as an observation, unless made through `.quiet`.
import { parseExactly } from './normalise.ts';
import { collectionPath } from './objects.ts';
import { decodeEnvelope, isEnvelope } from './protobuf.ts';

const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

function bodyOf({ bytes, headers }) {
  if (headers['content-encoding']) return '<encoded>';
  if (isEnvelope(bytes)) return decodeEnvelope(bytes);
  try {
    return /json/.test(headers['content-type']) ? parseExactly(bytes.toString()) : bytes.toString();
  } catch {
    return bytes.toString();
  }
}

/**
 * A target is a path or an object. Options are {at, accept, type, headers, body, pick, keep}, or a string for `at`:
 * `at` is appended to the URL, `pick` reduces a successful body before it is recorded, `keep` names more headers to record.
 */
export function makeClient(run, connection, identityHeaders = {}) {
  const collection = (target) => (typeof target === 'string' ? target : collectionPath(target, run.namespace));
  const path = (target) => (typeof target === 'string' ? target : `${collection(target)}/${target.metadata.name}`);
  const expand = (options = {}) => (typeof options === 'string' ? { at: options } : options);

  function verbs(finish) {
    async function send(method, base, body, options) {
      run.checkOpen();
      const { at = '', accept, type, headers, pick, keep = [] } = expand(options);
      const url = encodeURI(base + at).replaceAll('+', '%2B');
      const own = { ...(accept && { accept }), ...(type && { 'content-type': type }), ...headers };
      const shown = [
        Object.keys(own).length > 0 ? own : undefined,
        Buffer.isBuffer(body) ? { hex: body.toString('hex') } : body,
      ].flatMap((part) => JSON.stringify(part) ?? []);
      if (finish !== 'quiet') run.sent.push([method, base + at, ...shown].join(' '));
      // The place is taken first, so that requests made side by side are recorded in the order they were written.
      const observation = finish === 'record' ? run.record(`${method} ${base}${at}`) : {};
      const response = await connection.request(method, url, body, { ...identityHeaders, ...own });
      const { status } = response;
      if (status === 201 && !at.startsWith('/') && !at.includes('dryRun') && response.json?.metadata?.uid) {
        run.created.add(method === 'POST' ? `${base}/${response.json.metadata.name}` : base);
      }
      if (finish === 'record') {
        const kept = ['content-type', 'warning', ...keep].filter((name) => name in response.headers);
        const seen = pick && status < 300 ? pick(response.json, response) : bodyOf(response);
        Object.assign(
          observation,
          structuredClone({
            status,
            headers: Object.fromEntries(kept.map((name) => [name, response.headers[name]])),
            body: seen,
          }),
        );
      }
      if (finish !== 'insist') return response;
      if (status >= 300)
        throw new Error(`${method} ${base}${at} answered ${status}: ${response.bytes.toString().slice(0, 400)}`);
      return response.json;
    }
    const patch = (target, type, body, options) =>
      send('PATCH', path(target), body, { type: PATCH_TYPES[type], ...expand(options) });
    return {
      send,
      patch,
      get: (target, options) => send('GET', path(target), undefined, options),
      list: (target, options) => send('GET', collection(target), undefined, options),
      post: (object, options) => send('POST', collection(object), object, options),
      put: (object, options) => send('PUT', path(object), object, options),
      delete: (target, options) => send('DELETE', path(target), expand(options).body, options),
      dryRun: (object, options) => send('POST', collection(object), object, { ...expand(options), at: '?dryRun=All' }),
      /** Server-side apply. `manager` may go on with more of the query: 'alice&force=true'. */
      apply: (object, manager, subresource = '') =>
        patch(object, 'apply', object, `${subresource}?fieldManager=${manager}`),
      /** POSTs `body` to a subresource of `target`. */
      postTo: (target, options, body) => send('POST', path(target), body, options),
      setStatus: (target, status) => patch(target, 'merge', { status }, '/status'),
    };
  }

  /** Opens a watch. `take(n)` records the next n events, and `drain()` all until the server ends it. */
  async function watch(target, query = '', headers = {}) {
    run.checkOpen();
    const url = `${collection(target)}?watch=true${query && '&'}${query}`;
    run.sent.push(`GET ${url} ${JSON.stringify(headers)}`);
    const stream = await connection.watch(encodeURI(url), { ...identityHeaders, ...headers });
    run.record(`WATCH ${url}`, { status: stream.status, headers: { 'content-type': stream.headers['content-type'] } });
    async function take(count) {
      const events = [];
      while (events.length < count) {
        const { value: event, done } = await stream.events.next();
        // The server may send a plain bookmark whenever it likes.
        if (
          event?.type === 'BOOKMARK' &&
          query.includes('allowWatchBookmarks=true') &&
          !event.object.metadata.annotations
        )
          continue;
        run.record('event', { body: done ? 'the watch ended' : event });
        if (done) break;
        events.push(event);
      }
      return events;
    }
    return { take, drain: () => take(Infinity) };
  }

  return { ...verbs('record'), quiet: verbs('quiet'), must: verbs('insist'), watch, path, collection };
}
