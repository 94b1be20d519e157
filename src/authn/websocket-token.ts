import { CredentialError, type TokenAuthenticator } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import type { Exchange } from '../http/exchange.ts';
import type { Authenticator } from './authenticator.ts';

const HEADER = 'sec-websocket-protocol';
const PREFIX = 'base64url.bearer.authorization.k8s.io.';

/** A browser cannot give a WebSocket an Authorization header, so it offers its token as a subprotocol. */
export function webSocketToken(tokens: TokenAuthenticator, audiences: readonly string[]): Authenticator {
  async function authenticate({ headers }: Exchange): Promise<User | undefined> {
    const protocols = (headers[HEADER] ?? '').split(',').map((protocol) => protocol.trim());
    const [offered, ...more] = protocols.filter((protocol) => protocol.startsWith(PREFIX));
    const others = protocols.filter((protocol) => !protocol.startsWith(PREFIX));
    if (!offered) return undefined;
    if (more.length > 0) throw new CredentialError('multiple base64.bearer.authorization tokens specified');
    if (others.length === 0) throw new CredentialError('missing additional subprotocol');
    // The request may be passed on to a kubelet or a pod, which must not learn the token.
    headers[HEADER] = others.join(',');
    const token = Buffer.from(offered.slice(PREFIX.length), 'base64url').toString();
    const found = token && (await tokens.authenticate(token, audiences));
    if (!found) throw new CredentialError('invalid bearer token');
    return found.user;
  }
  return (exchange) => (exchange.upgrade && exchange.headers[HEADER] ? authenticate(exchange) : undefined);
}
