// A bare HTTP/2 client, for tests that look at exactly what is on the wire.
import { once } from 'node:events';
import http2 from 'node:http2';
import { createInterface } from 'node:readline';

export const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

/** `identity` is `{certificate, key}`, `{token}`, `{headers}`, several of those, or `{}`. */
export function connect(port, ca, { certificate, key, token, headers: always = {} }) {
  const options = { ca, cert: certificate, key, maxSessionMemory: 1000 };
  const dial = () => http2.connect(`https://127.0.0.1:${port}`, options).on('error', () => {});
  const sessions = [dial()];
  const [session] = sessions;
  // The server ends the connection of a request that it could not authenticate.
  const current = () => (sessions.at(-1).closed ? sessions[sessions.push(dial()) - 1] : sessions.at(-1));

  const open = (method, path, headers, hasBody) =>
    current().request(
      {
        ':method': method,
        ':path': path,
        'user-agent': 'test',
        ...(hasBody && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...always,
        ...headers,
      },
      { endStream: !hasBody },
    );

  /** Resolves to `{status, headers, bytes, text, body, warnings, causes}`. Each cause is `field: message`. */
  async function request(method, path, sent?, headers = {}) {
    const stream = open(method, path, headers, sent !== undefined);
    if (sent !== undefined) stream.end(typeof sent === 'string' || Buffer.isBuffer(sent) ? sent : JSON.stringify(sent));
    const chunks = [];
    stream.on('data', (chunk) => chunks.push(chunk));
    const [[head]] = await Promise.all([once(stream, 'response'), once(stream, 'end')]);
    const bytes = Buffer.concat(chunks);
    const isJson =
      head['content-type']?.startsWith('application/json') && bytes.length > 0 && !head['content-encoding'];
    const isWatch = String(bytes).includes('}\n{"type":');
    const body = isJson && !isWatch ? JSON.parse(String(bytes)) : undefined;
    return {
      status: head[':status'],
      headers: head,
      bytes,
      text: String(bytes),
      body,
      warnings: [
        ...Buffer.from(head.warning ?? '', 'latin1')
          .toString()
          .matchAll(/299 - "((?:[^"\\]|\\.)*)"/g),
      ].map(([, text]) => text.replace(/\\(.)/g, '$1')),
      causes: (body?.details?.causes ?? []).map(({ field, message }) => `${field}: ${message}`),
    };
  }

  const verbs = {
    get: (path, headers?) => request('GET', path, undefined, headers),
    post: (path, body, headers?) => request('POST', path, body, headers),
    put: (path, body, headers?) => request('PUT', path, body, headers),
    patch: (path, body, type = 'merge') => request('PATCH', path, body, { 'content-type': PATCH_TYPES[type] }),
    delete: (path, body?) => request('DELETE', path, body),
  };

  const orThrow =
    (verb) =>
    async (...args) => {
      const { status, body, text } = await verb(...args);
      if (status >= 300) throw new Error(`${args[0]}: ${status} ${text}`);
      return body;
    };

  return {
    ...verbs,
    request,
    session,
    /** The same verbs for set-up: they resolve to the body, and throw unless they succeed. */
    must: Object.fromEntries(Object.entries(verbs).map(([name, verb]) => [name, orThrow(verb)])),

    /** `path` has its query. `take(n)` resolves to the next n events, or to fewer if the watch ends. */
    async watch(path, headers = {}) {
      const stream = open('GET', `${path}${path.includes('?') ? '&' : '?'}watch=true`, headers, false).on(
        'error',
        () => {},
      );
      const [head] = await once(stream, 'response');
      let lines: AsyncIterator<string> | undefined;
      return {
        status: head[':status'],
        stream,
        async take(count = Infinity) {
          lines ??= createInterface({ input: stream })[Symbol.asyncIterator]();
          const events = [];
          while (events.length < count) {
            const { done, value } = await lines.next();
            if (done) break;
            events.push(JSON.parse(value));
          }
          return events;
        },
        close: () => stream.close(http2.constants.NGHTTP2_CANCEL),
      };
    },

    close() {
      for (const each of sessions) each.destroy();
    },
  };
}
