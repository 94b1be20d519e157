import { once } from 'node:events';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { frame } from '../../src/net/grpc/framing.ts';
import { encodeMessage, Message } from '../../src/net/grpc/message.ts';
import { scratchFolder } from './server.ts';

/** Serves `methods`, by their paths, on a Unix socket until the test ends. What one throws becomes its status. */
export async function grpcServer(methods, socket = join(scratchFolder(), 'grpc.sock')) {
  const sessions = [];
  const server = createServer().listen(socket);
  server.on('session', (session) => sessions.push(session.on('error', () => {})));
  server.on('stream', async (stream, headers) => {
    stream.on('error', () => {});
    const head = { 'content-type': 'application/grpc' };
    try {
      const asked = new Message((await buffer(stream.iterator({ destroyOnReturn: false }))).subarray(5));
      const answer = frame(encodeMessage(methods[headers[':path']](asked)));
      stream.respond(head, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(answer);
    } catch ({ message }) {
      if (!stream.destroyed)
        stream.respond({ ...head, 'grpc-status': '2', 'grpc-message': message }, { endStream: true });
    }
  });
  await once(server, 'listening');
  function stop() {
    server.close();
    for (const session of sessions) session.destroy();
  }
  onTestFinished(stop);
  return { socket, stop };
}
