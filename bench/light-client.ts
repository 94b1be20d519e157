// Node's HTTP/2 client costs more for a request than keelson's answer does, and so would limit the rate.
import { connect } from 'node:tls';
import { Http2Client } from '../src/net/http2/client.ts';

/** One connection, which keeps no answer. */
export class LightClient {
  private readonly http2: Http2Client;
  private readonly authority: string;

  constructor(
    url: string,
    ca: Buffer,
    private readonly token: string,
  ) {
    const { host, hostname, port } = new URL(url);
    this.authority = host;
    this.http2 = new Http2Client(
      connect({ host: hostname, port: Number(port), ca, ALPNProtocols: ['h2'] }).setNoDelay(),
    );
    this.http2.ready.catch(() => {});
  }

  /** Rejects unless it succeeds. A patch is a merge patch. */
  must(method: string, path: string, body = ''): Promise<void> {
    const headers = {
      ':method': method,
      ':scheme': 'https',
      ':authority': this.authority,
      ':path': path,
      authorization: `Bearer ${this.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    return new Promise((resolve, reject) => {
      let status: string | undefined;
      const stream = this.http2.request(headers, {
        onHeaders: (list) => (status ??= list[1]),
        onData: (data) => stream.consumed(data.length),
        onClose: (fault) =>
          !fault && status?.startsWith('2') ? resolve() : reject(new Error(`${method} ${path}: ${fault ?? status}`)),
      });
      stream.write(Buffer.from(body), true);
    });
  }

  close(): void {
    this.http2.destroy();
  }
}
