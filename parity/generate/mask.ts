// What generators leave out of a comparison, beyond what scenarios do.

/** A listed difference: where a refused patch shows the object, keelson sorts all its keys. */
const withoutObject = (message) => message.replace(/Invalid value: "\{.*\}": /s, 'Invalid value: <object>: ');

export function mask({ body }) {
  if (body?.kind !== 'Status') return;
  // kube-apiserver goes through maps in Go's random order, for the lines of a message as for its causes.
  body.message &&= body.message.split('\n').sort().join('\n');
  if (!body.details?.causes) return;
  const { causes } = body.details;
  for (const cause of causes) cause.message = withoutObject(cause.message ?? '');
  body.message = withoutObject(body.message);
  if (causes.length < 2) return;
  causes.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  // The rest of it repeats the causes.
  body.message = body.message.split(': ')[0];
}
