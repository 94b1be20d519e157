// Every TLS connection that the server opens.
import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import type { Destination, Tls } from '../../contracts/destination.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { X509Error } from '../../machinery/x509/der.ts';
import { Pool } from '../../machinery/x509/pool.ts';
import { verifyChain } from '../../machinery/x509/verify.ts';
import type { Dial } from '../egress/dial.ts';
import { peerCertificates } from './peer-certificates.ts';
import { readSystemRoots } from './system-roots.ts';

export interface Dialled {
  readonly socket: TLSSocket;
  /** When the peer's chain expires, in milliseconds since 1970. */
  readonly trustedUntil: number;
}

const MAX_REMEMBERED = 256;

const pools = new Map<string, Pool>();
const contexts = new Map<string, SecureContext>();
let systemRoots: Pool | undefined;

function remembered<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const value = cache.get(key) ?? make();
  if (cache.size >= MAX_REMEMBERED) cache.clear();
  cache.set(key, value);
  return value;
}

function rootsOf({ authorities }: Tls): Pool {
  if (authorities) return remembered(pools, authorities, () => Pool.of(authorities));
  systemRoots ??= readSystemRoots();
  return systemRoots;
}

/** OpenSSL's verdict is not used, so it is given no CAs. */
const contextOf = ({ certificate: cert, key }: Tls): SecureContext =>
  remembered(contexts, `${cert}${key}`, () => createSecureContext({ cert, key, ca: [] }));

function verifyServer(socket: TLSSocket, tls: Tls, host: string): number {
  try {
    const [leaf, ...others] = peerCertificates(socket);
    if (!leaf) throw new X509Error('the server sent none');
    return verifyChain(leaf, others, { roots: rootsOf(tls), usage: 'server', host, now: Date.now() });
  } catch (error) {
    throw new Error(`tls: failed to verify certificate: ${messageOf(error)}`, { cause: error });
  }
}

/** Nobody has the socket until the peer is verified, so nothing can be sent to one that is not. */
export async function dialTls(
  { host, port, tls = {} }: Destination,
  signal: AbortSignal,
  { protocols, via }: { protocols?: string[]; via?: Dial } = {},
): Promise<Dialled> {
  const name = tls.serverName ?? host;
  const socket = connect({
    host,
    port,
    socket: via && (await via(host, port, signal)),
    servername: isIP(name) ? undefined : name,
    ALPNProtocols: protocols,
    secureContext: contextOf(tls),
    rejectUnauthorized: false,
  });
  try {
    await once(
      socket.setNoDelay().on('error', () => {}),
      'secureConnect',
      { signal },
    );
    return { socket, trustedUntil: tls.trustsAnyone ? Infinity : verifyServer(socket, tls, name) };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
