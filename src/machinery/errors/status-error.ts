import type { Status, StatusCause, StatusDetails } from '#catalog/types/meta.v1.ts';
import { quote } from '../go-quote.ts';

export { quote };

/** A failure that the client receives as a Status. Any other error is a fault of the server. */
export class StatusError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    readonly details?: StatusDetails,
  ) {
    // These are answers, not faults, and a stack costs more than the rest of a refusal.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }

  toStatus(): Status {
    const { message, reason, details, code } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

export const hasReason = (error: unknown, reason: string): error is StatusError =>
  error instanceof StatusError && error.reason === reason;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export interface GroupResource {
  readonly group: string;
  /** The plural, such as `deployments`. */
  readonly name: string;
}

export const qualifiedName = ({ group, name }: GroupResource): string => (group ? `${name}.${group}` : name);

const about = (resource: GroupResource, name: string, causes?: StatusCause[]): StatusDetails => ({
  name,
  group: resource.group,
  kind: resource.name,
  causes,
});

export const badRequest = (message: string): StatusError => new StatusError(400, 'BadRequest', message);

export const unauthorized = (): StatusError => new StatusError(401, 'Unauthorized', 'Unauthorized');

export function forbidden(resource: GroupResource, name: string, why: string, causes?: StatusCause[]): StatusError {
  const subject = name ? `${qualifiedName(resource)} ${quote(name)}` : qualifiedName(resource);
  const message = resource.name ? `${subject} is forbidden: ${why}` : `forbidden: ${why}`;
  return new StatusError(403, 'Forbidden', message, about(resource, name, causes));
}

export const notFound = (resource: GroupResource, name: string): StatusError =>
  new StatusError(404, 'NotFound', `${qualifiedName(resource)} ${quote(name)} not found`, about(resource, name));

export const noSuchResource = (): StatusError =>
  new StatusError(404, 'NotFound', 'the server could not find the requested resource', {});

export const methodNotAllowed = (): StatusError =>
  new StatusError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource', {});

export const verbNotSupported = (resource: GroupResource, verb: string): StatusError =>
  new StatusError(
    405,
    'MethodNotAllowed',
    `${verb} is not supported on resources of kind ${quote(qualifiedName(resource))}`,
    { group: resource.group, kind: resource.name },
  );

export const alreadyExists = (resource: GroupResource, name: string): StatusError =>
  new StatusError(
    409,
    'AlreadyExists',
    `${qualifiedName(resource)} ${quote(name)} already exists`,
    about(resource, name),
  );

export const conflict = (resource: GroupResource, name: string, why: string): StatusError =>
  new StatusError(
    409,
    'Conflict',
    `Operation cannot be fulfilled on ${qualifiedName(resource)} ${quote(name)}: ${why}`,
    about(resource, name),
  );

export const expired = (message: string): StatusError => new StatusError(410, 'Expired', message);

export const tooLarge = (why: string): StatusError =>
  new StatusError(413, 'RequestEntityTooLarge', `Request entity too large: ${why}`);

export const internalError = (why: string): StatusError =>
  new StatusError(500, 'InternalError', `Internal error occurred: ${why}`, { causes: [{ message: why }] });

/** What kube-apiserver answers for an error that it has not classified. */
export const unclassified = (message: string): StatusError => new StatusError(500, '', message);

export const unavailable = (message: string): StatusError => new StatusError(503, 'ServiceUnavailable', message);

export const timeout = (why: string, details: StatusDetails = {}): StatusError =>
  new StatusError(504, 'Timeout', `Timeout: ${why}`, details);

export const timedOut = (): StatusError => timeout('request did not complete within the allotted timeout');
