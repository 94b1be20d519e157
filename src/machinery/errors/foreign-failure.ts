import { quote } from './status-error.ts';

const KNOWN = new Map<number, [reason: string, message: string]>([
  [400, ['BadRequest', 'the server rejected our request for an unknown reason']],
  [401, ['Unauthorized', 'the server has asked for the client to provide credentials']],
  [404, ['NotFound', 'the server could not find the requested resource']],
  [405, ['MethodNotAllowed', 'the server does not allow this method on the requested resource']],
  [409, ['Conflict', 'the server reported a conflict']],
  [422, ['Invalid', 'the server rejected our request due to an error in our request']],
  [429, ['TooManyRequests', 'the server has received too many requests and has asked us to try again later']],
  [503, ['ServiceUnavailable', 'the server is currently unable to handle the request']],
  [
    504,
    [
      'Timeout',
      'the server was unable to return a response in the time allotted, but may still be processing the request',
    ],
  ],
]);

/** What a Kubernetes client says of an HTTP failure whose body, `text`, is no Status. */
export function explainFailure(code: number, text: string): { reason: string; message: string } {
  if (code === 403) return { reason: 'Forbidden', message: text };
  if (code === 415) return { reason: 'UnsupportedMediaType', message: text };
  if (code === 406)
    return {
      reason: 'NotAcceptable',
      message:
        text && text !== 'unknown'
          ? text
          : 'the server was unable to respond with a content type that the client supports',
    };
  if (code < 500 && !KNOWN.has(code))
    return {
      reason: '',
      message: `the server responded with the status code ${code} but did not return more information`,
    };
  const [reason, message] = KNOWN.get(code) ?? [
    'InternalError',
    `an error on the server (${quote(text)}) has prevented the request from succeeding`,
  ];
  return { reason, message };
}
