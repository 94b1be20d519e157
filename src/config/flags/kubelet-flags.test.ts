import { expect, test } from 'vitest';
import { KUBELET_FLAGS, kubeletsFromFlags } from './kubelet-flags.ts';
import { parseFlags } from './pflag.ts';

test('the port and the rate reach the options', () => {
  const flags = parseFlags(KUBELET_FLAGS, [
    '--kubelet-port=1',
    '--max-connection-bytes-per-sec=2',
    '--kubelet-timeout=5s',
  ]);
  expect(kubeletsFromFlags(flags)).toEqual({ defaultPort: 1, maxBytesPerSecond: 2 });
});
