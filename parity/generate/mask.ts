// What generators leave out of a comparison, beyond what scenarios do.

import { isAtLeast } from '../../src/releases/features.ts';
import { release } from '../support/release.ts';

/** A listed difference: where a refused patch shows the object, keelson sorts all its keys. */
const withoutPatched = (message) => message.replace(/Invalid value: "\{.*\}": /s, 'Invalid value: <object>: ');
/** A listed difference: before 1.34, kube-apiserver shows a struct, list or map in Go's syntax and not as JSON. */
const withoutStruct = (message) =>
  message.replace(/( value: )(?:[\w.*[\]]*(?: \{\})?\{.*\}|\[.*\]|[\w.*[\]]+\(nil\))(?=: |$)/s, '$1<struct>');
const withoutObject = (message) =>
  isAtLeast(release, '1.34') ? withoutPatched(message) : withoutStruct(withoutPatched(message));

export function mask({ body }) {
  if (body?.kind !== 'Status') return;
  // kube-apiserver goes through maps in Go's random order, for the lines of a message as for its causes. An apply stops
  // at the first undeclared field that it meets, and of equally costly rules, the first four are named.
  if (body.message?.includes('field not declared in schema')) body.message = '<a field is not declared>';
  body.message &&= body.message.split('\n').sort().join('\n');
  if (!body.details?.causes) return;
  const { causes } = body.details;
  for (const cause of causes) {
    cause.message = withoutObject(cause.message ?? '');
    if (cause.message.includes('contributed to estimated rule cost')) cause.field = '<a costly rule>';
  }
  body.message = withoutObject(body.message);
  if (causes.length < 2) return;
  causes.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  // The rest of it repeats the causes.
  body.message = body.message.split(': ')[0];
}
