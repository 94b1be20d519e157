// The Status that ends a translated exec or attach, as JSON. It has no kind and no apiVersion.
import { internalError, quote } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';

const encode = (status: object): string => JSON.stringify({ metadata: {}, ...status });

export function failure(why: string): string {
  const { message, reason, details, code } = internalError(why);
  return encode({ status: 'Failure', message, reason, details, code });
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value: Json = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** For what a kubelet answered in place of the upgrade. */
export const refusal = (text: string): string =>
  objectIn(text)?.kind === 'Status' ? text : failure(`unable to upgrade connection: ${text.trim()}`);

/** For what a kubelet wrote to the error stream. */
export function exitStatus(text: string): string {
  // kube-apiserver reports success here, and a script would go on as if its command had run to the end.
  if (text === '') return failure('the connection to the kubelet ended before the command did');
  const { status, reason, message, details } = objectIn(text) ?? {};
  if (status === 'Success') return encode({ status });
  if (status !== 'Failure') return failure(`error stream protocol error: unknown error in ${quote(text)}`);
  if (reason !== 'NonZeroExitCode') return failure(typeof message === 'string' ? message : '');

  const causes = isObject(details) && Array.isArray(details.causes) ? details.causes : [];
  const code = causes.filter(isObject).find((cause) => cause.reason === 'ExitCode')?.message;
  if (typeof code !== 'string') return failure('error stream protocol error: no ExitCode cause given');
  if (!/^\d+$/.test(code) || Number(code) > 255)
    return failure(`error stream protocol error: invalid exit code value ${quote(code)}`);
  return encode({
    status,
    message: `command terminated with non-zero exit code: command terminated with exit code ${code}`,
    reason,
    details: { causes: [{ reason: 'ExitCode', message: code }] },
  });
}
