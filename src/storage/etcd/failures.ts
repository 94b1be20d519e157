import { timeout, tooLarge, unclassified } from '../../machinery/errors/status-error.ts';
import { Code, GrpcError } from '../grpc/connection.ts';

/** Throws what kube-apiserver answers when etcd fails like this. */
export function failAsStatus(error: unknown): never {
  if (!(error instanceof GrpcError)) throw error;
  if (error.code === Code.deadlineExceeded)
    throw timeout('request did not complete within requested timeout - context deadline exceeded');
  if (/request is too large|larger than max/.test(error.message)) throw tooLarge(error.message);
  const isEtcdsOwn = error.message.startsWith('etcdserver:') || error.code !== Code.unavailable;
  throw unclassified(isEtcdsOwn ? error.message : `rpc error: code = Unavailable desc = ${error.message}`);
}
