// Connections in memory. A handshake of TLS for each input would take most of the time.
import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

class End extends Duplex {
  readonly remoteAddress = '127.0.0.1';
  other: End;
  private afterRead;

  constructor() {
    super({ allowHalfOpen: false });
    this.on('error', () => {});
  }

  _read() {
    const { afterRead } = this;
    this.afterRead = undefined;
    afterRead?.();
  }

  _write(chunk, _, done) {
    const copy = Buffer.from(chunk);
    process.nextTick(() => {
      if (this.other.destroyed || copy.length === 0) return done();
      this.other.afterRead = done;
      if (this.other.push(copy)) this.other._read();
    });
  }

  /** As with a real socket, the end is noticed at once unless unread bytes come before it. */
  private hangUp() {
    this.other.push(null);
    this.other.read(0);
  }

  _final(done) {
    this.hangUp();
    done();
  }

  _destroy(error, done) {
    process.nextTick(() => {
      this._read();
      this.hangUp();
    });
    done(error);
  }

  destroySoon() {
    this.end(() => this.destroy());
  }

  getPeerCertificate() {
    return {};
  }
}

export function socketPair() {
  const [one, other] = [new End(), new End()];
  [one.other, other.other] = [other, one];
  return [one, other];
}

export const closing = (socket) => new Promise((resolve) => socket.on('close', resolve));

/** Gives a list that grows by what arrives. */
export function collect(socket) {
  const chunks = [];
  socket.on('data', (chunk) => chunks.push(chunk));
  return chunks;
}

/** Lets the other end answer between the chunks. */
export async function sendAll(socket, chunks) {
  for (const chunk of chunks) {
    if (!socket.writable) return;
    socket.write(chunk);
    await setImmediate();
  }
}

/** Resolves once a few turns of the event loop have added nothing to the list. */
export async function quiet(chunks) {
  for (let [turns, seen] = [0, -1]; turns < 3; await setImmediate())
    [turns, seen] = [seen === chunks.length ? turns + 1 : 0, chunks.length];
}
