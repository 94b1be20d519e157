import { Duplex } from 'node:stream';

/** The same connection, at no more than this rate in each direction. After each chunk it rests for what that cost. */
export function throttle(socket: Duplex, bytesPerSecond: number): Duplex {
  const costMs = (chunk: Buffer): number => (chunk.length * 1000) / bytesPerSecond;
  let restsUntil = 0;
  let reading: NodeJS.Timeout | undefined;
  let writing: NodeJS.Timeout | undefined;
  const slow = new Duplex({
    allowHalfOpen: false,
    read() {
      reading = setTimeout(() => socket.resume(), Math.max(restsUntil - performance.now(), 0));
    },
    write(chunk: Buffer, _, done) {
      if (!socket.writable) return done();
      socket.write(chunk, () => {
        writing = setTimeout(done, slow.destroyed ? 0 : costMs(chunk));
      });
    },
    final: (done) => void socket.end(() => done()),
    destroy(error, done) {
      clearTimeout(reading);
      clearTimeout(writing);
      socket.destroy();
      done(error);
    },
  });
  socket
    .on('data', (chunk: Buffer) => {
      socket.pause();
      restsUntil = performance.now() + costMs(chunk);
      slow.push(chunk);
    })
    .on('error', () => {})
    .on('close', () => slow.push(null))
    .pause();
  return slow;
}
