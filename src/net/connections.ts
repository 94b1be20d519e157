import type { Socket } from 'node:net';

export interface ConnectionLimits {
  readonly maxConnections: number;
  /** Connections on which no request has been authenticated yet. */
  readonly maxUnauthenticated: number;
}

/** Node does not say which TCP socket is under a TLS one, but the two have the same ends. */
const endsOf = ({ localAddress, remoteAddress, remotePort }: Socket): string =>
  `${localAddress} ${remoteAddress} ${remotePort}`;

/** The open connections of a port. Past a limit the oldest unauthenticated one is closed, and never another. */
export class Connections {
  private readonly all = new Set<Socket>();
  private readonly byEnds = new Map<string, Socket>();
  /** Oldest first. */
  private readonly unauthenticated = new Set<Socket>();
  private readonly tcpUnder = new WeakMap<Socket, Socket>();

  constructor(private readonly limits: ConnectionLimits) {}

  /** Closes `tcp` if there is no room for it. */
  admit(tcp: Socket): void {
    const { all, unauthenticated, byEnds, limits } = this;
    if (all.size >= limits.maxConnections || unauthenticated.size >= limits.maxUnauthenticated) {
      const [oldest = tcp] = unauthenticated;
      this.forget(oldest.destroy());
      if (oldest === tcp) return;
    }
    const ends = endsOf(tcp);
    all.add(tcp);
    unauthenticated.add(tcp);
    byEnds.set(ends, tcp);
    tcp.on('close', () => {
      this.forget(tcp);
      if (byEnds.get(ends) === tcp) byEnds.delete(ends);
    });
  }

  secured(tls: Socket): void {
    const tcp = this.byEnds.get(endsOf(tls));
    if (tcp) this.tcpUnder.set(tls, tcp);
  }

  /** A request on this connection has been authenticated. */
  markAuthenticated(tls: Socket): void {
    const tcp = this.unauthenticated.size > 0 && this.tcpUnder.get(tls);
    if (tcp) this.unauthenticated.delete(tcp);
  }

  destroyAll(): void {
    for (const tcp of this.all) tcp.destroy();
  }

  private forget(tcp: Socket): void {
    this.all.delete(tcp);
    this.unauthenticated.delete(tcp);
  }
}
