import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { httpConnect } from './http-connect.ts';

async function dialThrough(answer, host = 'localhost') {
  const proxy = createServer((socket) => socket.once('data', () => socket.end(answer))).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const dial = httpConnect({ destination: () => ({ host: '127.0.0.1', port: proxy.address().port }) });
  return dial(host, 1, new AbortController().signal);
}

test("what comes with the proxy's answer is the server's", async () => {
  expect(await text(await dialThrough('HTTP/1.1 200 OK\r\n\r\nfirst'))).toBe('first');
});

test.each([
  ['HTTP/1.1 503 Service Unavailable\r\n\r\n', 'while dialing localhost:1, code 503: 503 Service Unavailable'],
  ['', 'failed: EOF'],
])('the answer %j fails the dial', (answer, message) => expect(dialThrough(answer)).rejects.toThrow(message));

test('a host cannot add to the request', async () => {
  await expect(dialThrough('HTTP/1.1 200 OK\r\n\r\n', 'localhost\r\nA: b')).rejects.toThrow('no such host');
});
