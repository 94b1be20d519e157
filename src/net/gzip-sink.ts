import { Writable } from 'node:stream';
import { GzipChunks } from './gzip-chunks.ts';

/** Compresses what is written into `sink`, and closes with it. The reader can unpack each write as it arrives. */
export function gzipSink(sink: Writable): Writable {
  if (sink.destroyed) return sink;
  const gzip = new GzipChunks();
  const compressing = new Writable({
    autoDestroy: false,
    writev(chunks, done) {
      gzip.next(Buffer.concat(chunks.map(({ chunk }) => chunk))).then(
        (bytes) => sink.write(bytes, () => done()),
        () => sink.destroy(),
      );
    },
    final(done) {
      sink.end(gzip.end());
      done();
    },
  });
  sink.once('close', () => compressing.destroy());
  return compressing;
}
