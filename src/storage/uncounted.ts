// V8 starts a full collection for every 64 MiB of buffers that grow old, and with many objects each is a long pause.
// It does not count shared memory. So three in four buffers are that, which lets 256 MiB of old versions wait for one.

const HUGE = 50_000;

/** Whether the next entry of a collection with so many objects should lie in shared memory. */
export const goesUncounted = (objects: number): boolean => objects > HUGE && Math.random() < 0.75;

export function uncountedCopy(content: Buffer): Buffer {
  const copy = Buffer.from(new SharedArrayBuffer(content.length));
  copy.set(content);
  return copy;
}
