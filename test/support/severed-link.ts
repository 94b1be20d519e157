import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP relay to a loopback URL, which the test can slow down and cut. */
export async function severedLink(target) {
  const sockets = new Set();
  let [isSevered, delayMs, trigger] = [false, 0, undefined];
  let held: (() => void)[] | undefined;
  const pass = (write) => (held ? held.push(write) : write());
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
    far.on(
      'data',
      (chunk) => isDeaf || pass(() => (delayMs > 0 ? setTimeout(() => near.write(chunk), delayMs) : near.write(chunk))),
    );
    near.on('data', (chunk) => {
      pass(() => far.write(chunk));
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
    /** Nothing passes, and neither end is told. */
    stall() {
      held ??= [];
    },
    mend() {
      isSevered = false;
      for (const write of held ?? []) write();
      held = undefined;
    },
  };
}
