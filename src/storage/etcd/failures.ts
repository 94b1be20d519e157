import { timeout, tooLarge, unclassified } from '../../machinery/errors/status-error.ts';
import { Code, GrpcError } from '../../net/grpc/connection.ts';

/** The member has not begun on the call, and another may take it. */
const NOT_BEGUN = /^etcdserver: (?:rpc not supported for learner|not capable)/;
const OF_THE_MEMBER = /^etcdserver: (?:no leader|not leader|leader changed|request timed out|server stopped)/;
const NO_SUCH_REVISION = /^etcdserver: mvcc: required revision/;

/** By etcd's words, since their codes differ between its versions, and its proxy loses them. */
export function classified(error: unknown): unknown {
  if (!(error instanceof GrpcError)) return error;
  const { code, message } = error;
  // A call that keelson cancels has no answer, so it is the proxy that is closing.
  if (code === Code.cancelled || NOT_BEGUN.test(message) || OF_THE_MEMBER.test(message))
    return new GrpcError(Code.unavailable, message);
  return NO_SUCH_REVISION.test(message) ? new GrpcError(Code.outOfRange, message) : error;
}

export const wasNotBegun = (error: unknown): boolean => error instanceof GrpcError && NOT_BEGUN.test(error.message);

export const isOutOfSpace = (error: unknown): boolean =>
  error instanceof GrpcError && error.message.includes('database space exceeded');

export const lacksLease = (error: unknown): boolean =>
  error instanceof GrpcError && error.message.includes('requested lease not found');

/** Throws what kube-apiserver answers when etcd fails like this. */
export function failAsStatus(error: unknown): never {
  if (!(error instanceof GrpcError)) throw error;
  if (error.code === Code.deadlineExceeded)
    throw timeout('request did not complete within requested timeout - context deadline exceeded');
  if (/request is too large|larger than max/.test(error.message)) throw tooLarge(error.message);
  const isEtcdsOwn = error.message.startsWith('etcdserver:') || error.code !== Code.unavailable;
  throw unclassified(isEtcdsOwn ? error.message : `rpc error: code = Unavailable desc = ${error.message}`);
}
