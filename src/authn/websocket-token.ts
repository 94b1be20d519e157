import { CredentialError, type TokenAuthenticator } from '../contracts/tokens.ts';
import { isWebSocket } from '../net/websocket-request.ts';
import type { Authenticator } from './authenticator.ts';

const HEADER = 'sec-websocket-protocol';
const PREFIX = 'base64url.bearer.authorization.k8s.io.';

/** A browser cannot give a WebSocket an Authorization header, so it offers its token as a subprotocol. */
export function webSocketToken(tokens: TokenAuthenticator, audiences: readonly string[]): Authenticator {
  return async (exchange, notes) => {
    const { headers } = exchange;
    if (!isWebSocket(exchange)) return undefined;
    const protocols = (headers[HEADER] ?? '').split(',').map((protocol) => protocol.trim());
    const [offered, ...more] = protocols.filter((protocol) => protocol.startsWith(PREFIX));
    const others = protocols.filter((protocol) => !protocol.startsWith(PREFIX));
    if (!offered) return undefined;
    if (more.length > 0) throw new CredentialError('multiple base64.bearer.authorization tokens specified');
    const encoded = offered.slice(PREFIX.length);
    if (!encoded) return undefined;
    if (/[^\w-]/.test(encoded) || encoded.length % 4 === 1)
      throw new CredentialError('invalid base64.bearer.authorization token encoding');
    if (others.length === 0) throw new CredentialError('missing additional subprotocol');
    // The request may be passed on to a kubelet or a pod, which must not learn the token.
    headers[HEADER] = others.join(',');
    const found = await tokens.authenticate(Buffer.from(encoded, 'base64url').toString(), audiences, notes);
    if (!found) throw new CredentialError('invalid bearer token');
    return found.user;
  };
}
