import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { boundedOutput } from './bounded-output.ts';

test('lines are dropped and counted while nobody reads, and written again afterwards', async () => {
  const [stream, onResume] = [new PassThrough({ highWaterMark: 1 }), vi.fn()];
  const write = boundedOutput(stream, onResume);
  for (let count = 0; count < 3000; count++) write('x'.repeat(1024));
  expect(stream.writableLength).toBe(1 << 20);

  let read = '';
  await once(
    stream.on('data', (chunk) => (read += chunk)),
    'drain',
  );
  write('again');
  await vi.waitFor(() => expect(read.slice(1 << 20)).toBe('again'));
  expect(onResume.mock.calls).toEqual([[3000 - 1024]]);
});
