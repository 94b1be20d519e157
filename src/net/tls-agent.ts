import { setMaxListeners } from 'node:events';
import http, { type AgentOptions, type ClientRequestArgs } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Destination } from '../contracts/destination.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { Dial } from './egress/dial.ts';
import { dialTls } from './tls/dial.ts';

export interface TlsRequestOptions extends ClientRequestArgs {
  /** Node keeps a request's own `signal` from the agent. */
  readonly dial: { readonly destination: Destination; readonly signal: AbortSignal };
}

// It says whether the connection is to be kept, which Node's types leave out.
const { keepSocketAlive } = http.Agent.prototype as unknown as { keepSocketAlive(socket: Duplex): boolean };

/** Keeps verified connections for later calls that would verify them in the same way. */
export class TlsAgent extends http.Agent {
  readonly defaultPort = 443;
  private readonly trustedUntil = new WeakMap<Duplex, number>();
  private readonly closing = new AbortController();

  /** `timeout` is for dialling, and for how long a connection is kept. */
  constructor(
    private readonly settings: AgentOptions & { timeout: number },
    private readonly via?: Dial,
  ) {
    super(settings);
    setMaxListeners(0, this.closing.signal);
  }

  override getName(options?: ClientRequestArgs): string {
    const { host, port, tls = {} } = (options as TlsRequestOptions).dial.destination;
    const { serverName = '', trustsAnyone = false, certificate = '', authorities = '' } = tls;
    return `${host} ${port} ${serverName} ${trustsAnyone} ${certificate.length} ${certificate}${authorities}`;
  }

  override createConnection(
    options: ClientRequestArgs,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    this.dial((options as TlsRequestOptions).dial).then(
      (socket) => done?.(null, socket),
      (error: Error) => (done as (error: Error) => void)(error),
    );
  }

  /** Not if the peer's certificate could expire while it waits. */
  override keepSocketAlive(socket: Duplex): boolean {
    const isTrusted = Date.now() + this.settings.timeout < (this.trustedUntil.get(socket) ?? 0);
    return isTrusted && keepSocketAlive.call(this, socket);
  }

  override destroy(): void {
    this.closing.abort();
    super.destroy();
  }

  private async dial({ destination, signal }: TlsRequestOptions['dial']): Promise<Duplex> {
    const dialling = new AbortController();
    const abort = (): void => dialling.abort();
    const timer = setTimeout(abort, this.settings.timeout);
    const signals = [signal, this.closing.signal];
    for (const each of signals) each.addEventListener('abort', abort);
    try {
      for (const each of signals) each.throwIfAborted();
      const { socket, trustedUntil } = await dialTls(destination, dialling.signal, { via: this.via });
      this.trustedUntil.set(socket, trustedUntil);
      return socket;
    } catch (error) {
      const isLate = dialling.signal.aborted && !signals.some(({ aborted }) => aborted);
      throw isLate ? new Error(`dial tcp ${joinHostPort(destination.host, destination.port)}: i/o timeout`) : error;
    } finally {
      clearTimeout(timer);
      for (const each of signals) each.removeEventListener('abort', abort);
    }
  }
}
