import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP relay to a loopback URL, which the test can slow down and cut. */
export async function severedLink(target) {
  const sockets = new Set();
  let [isSevered, delayMs, trigger] = [false, 0, undefined];
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const server = createServer((near) => {
    if (isSevered) return near.destroy();
    const far = connect(Number(new URL(target).port), '127.0.0.1');
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay().on('error', () => {}));
      socket.on('close', () => [near, far].map((each) => each.destroy()));
    }
    let isDeaf = false;
    far.on('data', (chunk) => isDeaf || setTimeout(() => near.write(chunk), delayMs));
    near.on('data', (chunk) => {
      far.write(chunk);
      if (!trigger || !chunk.includes(trigger)) return;
      [isDeaf, trigger] = [true, undefined];
      setTimeout(cut, 500);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => cut(server.close()));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Holds back what comes from the far end. */
    delay(ms) {
      delayMs = ms;
    },
    /** The request that holds `text` arrives, and its answer does not. */
    severAfter(text) {
      trigger = text;
    },
    sever() {
      isSevered = true;
      cut();
    },
    mend() {
      isSevered = false;
    },
  };
}
