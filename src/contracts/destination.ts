export interface KeyPair {
  readonly certificate: string;
  readonly key: string;
}

export interface Tls extends Partial<KeyPair> {
  /** What the peer's certificate must be for, if not the host that is dialled. */
  readonly serverName?: string;
  /** PEM. Without it, the system's authorities are trusted. */
  readonly authorities?: string;
  /** Any certificate will do. */
  readonly trustsAnyone?: boolean;
}

/** A server that keelson calls. */
export interface Destination {
  readonly host: string;
  readonly port: number;
  /** Absent for plain HTTP. */
  readonly tls?: Tls;
}
