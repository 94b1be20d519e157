import type { Access } from '../contracts/authorizer.ts';
import { alreadyExists, conflict, notFound, StatusError } from '../machinery/errors/status-error.ts';
import type { Fault } from './api.ts';

const INJECTED = 'a fault was injected';

const REASONS: Readonly<Record<number, string>> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  405: 'MethodNotAllowed',
  406: 'NotAcceptable',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

function usualError(code: number, { verb, group, resource, name }: Access): StatusError {
  const about = { group, name: resource };
  if (code === 404) return notFound(about, name);
  if (code === 409) return verb === 'create' ? alreadyExists(about, name) : conflict(about, name, INJECTED);
  return new StatusError(code, REASONS[code] ?? '', INJECTED);
}

/** Clients tell errors apart by their reason, so it is the one that the server would give. */
export function errorOf(code: number, { reason, message, retryAfterSeconds }: Fault, access: Access): StatusError {
  const usual = usualError(code, access);
  const details = retryAfterSeconds ? { ...usual.details, retryAfterSeconds } : usual.details;
  return new StatusError(code, reason ?? usual.reason, message ?? usual.message, details);
}
