import { jsonTypeOf } from '../codec/decode.ts';
import { badRequest, StatusError } from '../errors/status-error.ts';
import type { Json } from '../json/value.ts';

/** kube-apiserver does not say why a well-formed patch does not apply. */
export const rejected = (): StatusError =>
  new StatusError(422, 'Invalid', 'the server rejected our request due to an error in our request', {});

export const undecodable = (value: Json, into: string): StatusError =>
  badRequest(`error decoding patch: json: cannot unmarshal ${jsonTypeOf(value)} into Go ${into}`);
