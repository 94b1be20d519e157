import { once } from 'node:events';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { frame } from '../../src/net/grpc/framing.ts';
import { encodeMessage, Message } from '../../src/net/grpc/message.ts';
import { scratchFolder } from './server.ts';

/** A KMS v2 plugin that "encrypts" by reversing, and insists on getting its annotation back. */
export async function kmsPlugin() {
  const socket = join(scratchFolder(), 'kms.sock');
  const plugin = {
    keyId: 'one',
    health: 'ok',
    settings: { apiVersion: 'v2', name: 'vault', endpoint: `unix://${socket}` },
  };
  const methods = {
    Status: () => ({ 1: 'v2', 2: plugin.health, 3: plugin.keyId }),
    Encrypt: (asked) => ({ 1: asked.bytes(1).reverse(), 2: plugin.keyId, 3: { 1: 'way.example.com', 2: 'reversed' } }),
    Decrypt: (asked) => ({ 1: asked.message(4).text(2) === 'reversed' ? asked.bytes(1).reverse() : 'wrong' }),
  };
  const server = createServer().listen(socket);
  server.on('session', (session) => session.on('error', () => {}));
  server.on('stream', async (stream, headers) => {
    const asked = new Message((await buffer(stream.iterator({ destroyOnReturn: false }))).subarray(5));
    stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    stream.end(frame(encodeMessage(methods[headers[':path'].split('/').at(-1)](asked))));
  });
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return plugin;
}

export const keyFor = (cipher, name = 'k') => ({
  [cipher]: { keys: [{ name, secret: Buffer.alloc(32, name).toString('base64') }] },
});

/** Each rule is its resources and then its providers. */
export const encryptionConfig = (...rules) =>
  JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: rules.map(([resources, ...providers]) => ({ resources, providers })),
  });
