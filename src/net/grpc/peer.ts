import { messageOf } from '../../machinery/errors/status-error.ts';
import { GrpcConnection, type GrpcTarget } from './connection.ts';

/** Node 20 pads an abstract socket's name with zeros, so it never finds one that Go has bound. */
function abstractSocketError(error: unknown): Error {
  const advice = process.version.startsWith('v20.')
    ? ': an abstract socket needs Node 22 or later, or else give the plugin a path'
    : '';
  return new Error(messageOf(error).replaceAll('\0', '@') + advice);
}

/** One server, which is dialled by the first call and again once its connection has closed. */
export class GrpcPeer {
  private connection: Promise<GrpcConnection> | undefined;

  constructor(
    private readonly target: GrpcTarget,
    private readonly timeoutMs: number,
  ) {}

  async call(path: string, request: Uint8Array): Promise<Buffer> {
    const { target, timeoutMs } = this;
    this.connection ??= GrpcConnection.open(target, timeoutMs);
    const used = this.connection;
    const forget = (): void => void (this.connection === used && this.close());
    const connection = await used.catch((error: unknown) => {
      forget();
      throw target.socketPath?.startsWith('\0') ? abstractSocketError(error) : error;
    });
    if (connection.isOpen) return connection.call(path, request, timeoutMs);
    forget();
    return this.call(path, request);
  }

  close(): void {
    this.connection?.then(
      (connection) => connection.close(),
      () => {},
    );
    this.connection = undefined;
  }
}
