// The format is kube-apiserver's, so that a list can go on at another server.
import { posix } from 'node:path';
import { badRequest, type StatusError } from '../machinery/errors/status-error.ts';
import { isObject } from '../machinery/json/value.ts';

const VERSION = 'meta.k8s.io/v1';

export interface Position {
  /** Negative for "whatever is current", which a client may choose once its own revision is gone. */
  readonly revision: number;
  /** The first key of the next page, without the namespace of the URL. */
  readonly start: string;
}

export const encodeContinue = ({ revision, start }: Position): string =>
  Buffer.from(JSON.stringify({ v: VERSION, rv: revision, start })).toString('base64url');

const invalid = (why: string): StatusError => badRequest(`invalid continue token: continue key is not valid: ${why}`);

export function decodeContinue(token: string): Position {
  const illegal = token.search(/[^\w-]/);
  if (illegal >= 0) throw invalid(`illegal base64 data at input byte ${illegal}`);
  let fields: unknown;
  try {
    fields = JSON.parse(Buffer.from(token, 'base64url').toString());
  } catch {
    throw invalid('it is not JSON');
  }
  const { v = '', rv, start } = isObject(fields) ? fields : {};
  if (v !== VERSION) throw invalid(`server does not recognize this encoded version ${typeof v === 'string' ? v : ''}`);
  if (typeof rv !== 'number' || !Number.isInteger(rv) || rv === 0)
    throw invalid(`incorrect encoded start resourceVersion (version ${VERSION})`);
  if (typeof start !== 'string' || start === '') throw invalid(`encoded start key empty (version ${VERSION})`);
  const path = start.startsWith('/') ? start : `/${start}`;
  if (posix.normalize(path) !== path) throw invalid(start);
  return { revision: rv, start: path.slice(1) };
}
