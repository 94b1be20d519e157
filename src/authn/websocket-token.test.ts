import { expect, test } from 'vitest';
import { webSocketToken } from './websocket-token.ts';

const user = { name: 'jo', groups: [] };
const authenticate = webSocketToken({ authenticate: (token) => (token === 'good' ? { user } : undefined) }, []);
const offer = (token) => `base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString('base64url')}`;
const offering = (...protocols) => ({
  upgrade() {},
  headers: { upgrade: 'websocket', 'sec-websocket-protocol': protocols.join(', ') },
});

test('the token names the user, and is not passed on', async () => {
  const exchange = offering(offer('good'), 'v5.channel.k8s.io');
  expect(await authenticate(exchange)).toBe(user);
  expect(exchange.headers).toEqual({ upgrade: 'websocket', 'sec-websocket-protocol': 'v5.channel.k8s.io' });
});

test('it counts for no other upgrade', async () => {
  const { upgrade, headers } = offering(offer('good'), 'other');
  expect(await authenticate({ upgrade, headers: { ...headers, upgrade: 'SPDY/3.1' } })).toBeUndefined();
});

test.each([
  ['token encoding', [`${offer('good')}==`, 'other']],
  ['invalid bearer token', [offer('bad'), 'other']],
  ['missing additional subprotocol', [offer('good')]],
  ['multiple', [offer('good'), offer('good'), 'other']],
])('%s', (message, protocols) => expect(authenticate(offering(...protocols))).rejects.toThrow(message));
