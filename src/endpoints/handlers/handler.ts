import type { PatchOptions } from '#catalog/types/meta.v1.ts';
import type { Target } from '../../registry/target.ts';
import type { WriteRequest } from '../../registry/verbs/request.ts';
import { LARGE_BYTES } from '../../storage/entry.ts';
import type { Api } from '../api.ts';
import type { ApiRequest } from '../api-request.ts';
import type { Decoding } from '../body.ts';
import { managerOf } from '../options.ts';

/** A request that has found its resource. */
export interface Routed {
  readonly api: Api;
  readonly request: ApiRequest;
  readonly target: Target;
  /** Empty for all namespaces, and for a resource that has none. */
  readonly namespace: string;
  readonly name: string;
}

export type Handler = (routed: Routed) => Promise<void> | undefined;

export async function readBody(request: ApiRequest): Promise<Buffer> {
  const bytes = await request.exchange.readBody();
  request.trace.reached('limitedReadBody succeeded');
  // Many large ones may arrive together, long after they were let in.
  if (bytes.length > LARGE_BYTES) {
    const since = performance.now();
    await request.pace.nextTurn();
    request.trace.waited('Waited in flow control', since);
  }
  return bytes;
}

export function writeRequestOf(
  { request, target, namespace, name }: Routed,
  options: PatchOptions,
  body?: Buffer,
): WriteRequest {
  const { user, warn, audit, trace } = request;
  const fieldManager = options.fieldManager ?? managerOf(request);
  return {
    target,
    namespace,
    name,
    user,
    dryRun: options.dryRun !== undefined,
    fieldManager,
    options,
    context: request,
    isLarge: body !== undefined && body.length > LARGE_BYTES,
    timeline: trace,
    warn,
    annotate: audit?.annotate.bind(audit),
  };
}

export const decodingOf = ({ api, request }: Routed, { fieldValidation }: PatchOptions): Decoding => ({
  catalog: api.catalog,
  features: api.registry.env.features,
  fieldValidation,
  warn: request.warn,
});
