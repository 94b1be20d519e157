// What the bundle has in place of node:timers/promises, which fake timers replace. These rest on its real timers.

const immediate = (): Promise<void> => new Promise((resolve) => void setImmediate(resolve));

function timeout<T>(
  delayMs: number,
  value?: T,
  { signal, ref = true }: { signal?: AbortSignal; ref?: boolean } = {},
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    }, delayMs);
    function abort(): void {
      clearTimeout(timer);
      reject(
        Object.assign(new Error('The operation was aborted', { cause: signal?.reason }), {
          name: 'AbortError',
          code: 'ABORT_ERR',
        }),
      );
    }
    if (!ref) timer.unref();
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort, { once: true });
  });
}

export { immediate as setImmediate, timeout as setTimeout };
