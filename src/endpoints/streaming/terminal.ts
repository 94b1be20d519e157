// exec and attach over WebSocket, where a message's first byte is its channel. Each channel is a SPDY stream to the kubelet.
import type { Duplex, Readable } from 'node:stream';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { readText } from '../../net/outbound.ts';
import { SpdySession } from '../../net/spdy/session.ts';
import { acceptWebSocket } from '../../net/websocket.ts';
import { type Located, TERMINAL_PROTOCOL, urlOf } from './stream-handler.ts';
import { exitStatus, failure, refusal } from './terminal-status.ts';
import { withinRate } from './upgrade.ts';

const CHANNELS = { stdin: 0, stdout: 1, stderr: 2, error: 3, resize: 4 } as const;
/** Followed by the channel that the client has finished with. */
const CLOSE = 255;
const IDLE_MS = 4 * 3600_000;
const MAX_STATUS_BYTES = 1 << 20;

type StreamType = keyof typeof CHANNELS;

/** As with kube-apiserver, the client is accepted first, and hears of any failure on the error channel. */
export async function translateTerminal(located: Located): Promise<void> {
  const client = acceptWebSocket(located.request.exchange, { protocol: TERMINAL_PROTOCOL });
  if (!client) return;
  const terminal = new Terminal(client);
  const { stdout, stderr } = located.options;
  try {
    // An empty message says that the connection stands.
    await terminal.send(stdout ? 'stdout' : stderr ? 'stderr' : 'error', Buffer.alloc(0));
    const status = await run(located, terminal).catch((error) => failure(messageOf(error)));
    await terminal.send('error', Buffer.from(status));
  } finally {
    terminal.end();
  }
}

/** Resolves to the Status that ends the session. */
async function run(located: Located, terminal: Terminal): Promise<string> {
  const { api, location, options, signal } = located;
  const headers = {
    connection: 'Upgrade',
    upgrade: 'SPDY/3.1',
    // Over SPDY the two are the same. Older ones have no exit codes.
    'x-stream-protocol-version': [TERMINAL_PROTOCOL, 'v4.channel.k8s.io'],
  };
  const { response, tunnel } = await api.outbound
    .open(location, { method: 'POST', path: location.path ?? '/', headers, signal })
    .catch((error) => {
      throw new Error(`error sending request: Post ${quote(urlOf(location))}: ${messageOf(error)}`);
    });
  if (!tunnel) return refusal(await readText(response));

  const session = new SpdySession(withinRate(located, tunnel));
  const close = (): void => session.close();
  signal.addEventListener('abort', close);
  try {
    signal.throwIfAborted();
    const open = (type: StreamType): Promise<Duplex> => session.open(new Map([['streamtype', type]]));
    // Each stream is read from its start, since one that is not would hold up the reply that opens the next.
    const reading = readStatus(await open('error'));
    reading.catch(() => {});
    const stdin = options.stdin ? (await open('stdin')).resume() : undefined;
    const stdout = options.stdout && terminal.show('stdout', await open('stdout'));
    // A terminal has only one output.
    const stderr = options.stderr && !options.tty && terminal.show('stderr', await open('stderr'));
    const resize = options.tty ? (await open('resize')).resume() : undefined;

    terminal.feed(stdin, resize);
    const [status] = await Promise.all([reading, stdout, stderr]);
    return exitStatus(status);
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}

async function readStatus(errors: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of errors as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_STATUS_BYTES) throw new Error(`error reading from error stream: over ${MAX_STATUS_BYTES} bytes`);
  }
  return Buffer.concat(chunks).toString();
}

/** The client's side of a session. */
class Terminal {
  private readonly idle: NodeJS.Timeout;

  constructor(private readonly client: Duplex) {
    this.idle = setTimeout(() => client.destroy(), IDLE_MS);
  }

  /** Resolves when the connection has taken it, or has closed. */
  send(type: StreamType, bytes: Buffer): Promise<unknown> {
    this.idle.refresh();
    return new Promise((resolve) => this.client.write(Buffer.concat([Buffer.of(CHANNELS[type]), bytes]), resolve));
  }

  async show(type: StreamType, output: Readable): Promise<void> {
    for await (const chunk of output) await this.send(type, chunk);
  }

  /** Passes on what the client sends, no faster than the kubelet takes it. */
  feed(stdin: Duplex | undefined, resize: Duplex | undefined): void {
    const { client } = this;
    const inputOf = (channel: number | undefined): Duplex | undefined =>
      channel === CHANNELS.stdin ? stdin : channel === CHANNELS.resize ? resize : undefined;
    for (const input of [stdin, resize]) input?.on('drain', () => client.resume());
    client.on('data', (message: Buffer) => {
      this.idle.refresh();
      const [channel, closed = CLOSE] = message;
      if (channel !== CLOSE) {
        const input = inputOf(channel);
        if (input?.writable && message.length > 1 && !input.write(message.subarray(1))) client.pause();
      } else if (message.length === 2 && closed <= CHANNELS.resize) inputOf(closed)?.end();
      else client.end();
    });
  }

  end(): void {
    clearTimeout(this.idle);
    this.client.removeAllListeners('data').resume().end();
  }
}
