import { once } from 'node:events';
import { createServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { Code, GrpcConnection } from './connection.ts';

test.each([
  ['14', Code.unavailable],
  ['lost', Code.internal],
  ['', Code.internal],
])('the grpc-status %j is the code %d', async (status, code) => {
  const server = createServer().on('stream', (stream) =>
    stream.on('error', () => {}).respond({ 'grpc-status': status }, { endStream: true }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const connection = await GrpcConnection.open({ origin: `http://127.0.0.1:${server.address().port}` }, 20_000);
  onTestFinished(() => connection.close(void server.close()));
  await expect(connection.call('/a', Buffer.alloc(0), 20_000)).rejects.toMatchObject({ code });
});
