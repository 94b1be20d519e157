import type { Socket } from 'node:net';

export interface ConnectionLimits {
  readonly maxConnections: number;
  /** Connections on which no request has been authenticated yet. */
  readonly maxStrangers: number;
}

/** Node does not say which TCP socket is under a TLS one, but the two have the same ends. */
const endsOf = ({ localAddress, remoteAddress, remotePort }: Socket): string =>
  `${localAddress} ${remoteAddress} ${remotePort}`;

/** The open connections of a port. Room for a new one is made at the cost of the oldest stranger, and of nobody else. */
export class Connections {
  private readonly all = new Set<Socket>();
  private readonly byEnds = new Map<string, Socket>();
  /** Oldest first. */
  private readonly strangers = new Set<Socket>();
  private readonly carriers = new WeakMap<Socket, Socket>();

  constructor(private readonly limits: ConnectionLimits) {}

  /** Closes `tcp` if there is no room for it. */
  admit(tcp: Socket): void {
    const { all, strangers, byEnds, limits } = this;
    if (all.size >= limits.maxConnections || strangers.size >= limits.maxStrangers) {
      const [oldest = tcp] = strangers;
      this.forget(oldest.destroy());
      if (oldest === tcp) return;
    }
    const ends = endsOf(tcp);
    all.add(tcp);
    strangers.add(tcp);
    byEnds.set(ends, tcp);
    tcp.on('close', () => {
      this.forget(tcp);
      if (byEnds.get(ends) === tcp) byEnds.delete(ends);
    });
  }

  secured(tls: Socket): void {
    const tcp = this.byEnds.get(endsOf(tls));
    if (tcp) this.carriers.set(tls, tcp);
  }

  /** A request on this connection has been authenticated. */
  vouchFor(tls: Socket): void {
    const tcp = this.strangers.size > 0 && this.carriers.get(tls);
    if (tcp) this.strangers.delete(tcp);
  }

  destroyAll(): void {
    for (const tcp of this.all) tcp.destroy();
  }

  private forget(tcp: Socket): void {
    this.all.delete(tcp);
    this.strangers.delete(tcp);
  }
}
