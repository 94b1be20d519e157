import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP relay to a loopback URL, which the test can slow down and cut. */
export async function severedLink(target) {
  /** Each with the first bytes that its client sent. */
  const connections = new Map();
  let [severed, delayMs, trigger, held] = [undefined, 0, undefined, undefined];
  const cut = (text = '') => {
    for (const [socket, greeting] of connections) if (greeting.includes(text)) socket.destroy();
  };

  /** Writes to `socket` in order, however the delay changes. */
  function writerTo(socket) {
    let last = Promise.resolve();
    return (chunk, ms = 0) => {
      const waits = [last, held?.ended, ms > 0 && new Promise((resolve) => setTimeout(resolve, ms))];
      last = Promise.all(waits).then(() => void socket.write(chunk));
    };
  }

  const server = createServer((near) => {
    if (severed === '') return near.destroy();
    const far = connect(Number(new URL(target).port), '127.0.0.1');
    connections.set(near, '');
    for (const socket of [near, far]) {
      socket.setNoDelay().on('error', () => {});
      socket.on('close', () => connections.delete(near.destroy(void far.destroy())));
    }
    const [toNear, toFar] = [writerTo(near), writerTo(far)];
    let isDeaf = false;
    far.on('data', (chunk) => isDeaf || toNear(chunk, delayMs));
    near.on('data', (chunk) => {
      connections.set(near, connections.get(near) || chunk.toString('latin1', 0, 1000));
      if (severed && connections.get(near).includes(severed)) return near.destroy();
      toFar(chunk);
      if (!trigger || !chunk.includes(trigger)) return;
      [isDeaf, trigger] = [true, undefined];
      setTimeout(cut, 500);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => cut(void server.close()));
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
    /** Ends and refuses every connection, or those that begin by saying `text`. */
    sever(text = '') {
      severed = text;
      cut(text);
    },
    /** Nothing passes, and neither end is told. */
    stall() {
      held ??= {};
      held.ended ??= new Promise((resolve) => (held.end = resolve));
    },
    mend() {
      held?.end();
      [severed, held] = [undefined, undefined];
    },
  };
}
