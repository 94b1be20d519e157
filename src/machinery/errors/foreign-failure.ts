import { quote } from './status-error.ts';

const KNOWN = new Map<number, [reason: string, message: string]>([
  [400, ['BadRequest', 'the server rejected our request for an unknown reason']],
  [401, ['Unauthorized', 'the server has asked for the client to provide credentials']],
  [404, ['NotFound', 'the server could not find the requested resource']],
  [405, ['MethodNotAllowed', 'the server does not allow this method on the requested resource']],
  [409, ['Conflict', 'the server reported a conflict']],
  [429, ['TooManyRequests', 'the server has received too many requests and has asked us to try again later']],
  [503, ['ServiceUnavailable', 'the server is currently unable to handle the request']],
]);

/** What a Kubernetes client says of an HTTP failure whose body, `text`, is no Status. */
export function explainFailure(code: number, text: string): { reason: string; message: string } {
  if (code === 403) return { reason: 'Forbidden', message: text };
  const [reason, message] = KNOWN.get(code) ?? [
    'InternalError',
    `an error on the server (${quote(text)}) has prevented the request from succeeding`,
  ];
  return { reason, message };
}
