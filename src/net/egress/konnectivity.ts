// The gRPC protocol of apiserver-network-proxy: each connection is one call, whose packets carry its bytes.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { Duplex } from 'node:stream';
import { joinHostPort } from '../../machinery/host-port.ts';
import { GrpcConnection, type GrpcStream } from '../grpc/connection.ts';
import { encodeMessage, type Fields, Message } from '../grpc/message.ts';
import type { Dial } from './dial.ts';

/** Each type of packet has its number, and its own field for what it carries. */
const DIAL_REQUEST = { type: 0, field: 2 };
const DIAL_RESPONSE = { type: 1, field: 3 };
const CLOSE_REQUEST = { type: 2, field: 5 };
const CLOSE_RESPONSE = { type: 3, field: 6 };
const DATA = { type: 4, field: 4 };
const DIAL_CLOSE = { type: 5, field: 7 };

const OPEN_MS = 30_000;
/** For the proxy to hear that a connection is over. */
const CLOSE_MS = 1000;
/** Well within the 4 MiB that a gRPC server takes in one message. */
const MAX_DATA_BYTES = 1 << 20;

class Tunnel extends Duplex {
  private readonly call: GrpcStream;
  private readonly dialId = randomInt(1, 2 ** 48 - 1);
  private connectId: bigint | undefined;
  private isOver = false;
  private wake: (() => void) | undefined;

  /** Emits `dialled`, or else an error. */
  constructor(
    private readonly connection: GrpcConnection,
    address: string,
  ) {
    super({ allowHalfOpen: false });
    this.call = connection.stream('/ProxyService/Proxy');
    this.send(DIAL_REQUEST, { 1: 'tcp', 2: address, 3: this.dialId });
    this.receive()
      .catch((error: Error) => this.destroy(error))
      .finally(() => connection.close());
  }

  /** Node's HTTP client takes this for a socket. */
  setTimeout(): this {
    return this;
  }

  override _read(): void {
    this.wake?.();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    const rest = chunk.subarray(MAX_DATA_BYTES);
    if (this.isOver || chunk.length === 0) done();
    else
      this.send(DATA, { 1: this.connectId, 3: chunk.subarray(0, MAX_DATA_BYTES) }, () => this._write(rest, '', done));
  }

  /** The protocol cannot close one direction alone. */
  override _final(done: () => void): void {
    this.hangUp();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.hangUp();
    this.connection.close(CLOSE_MS);
    this.wake?.();
    done(error);
  }

  private hangUp(): void {
    if (this.isOver) return;
    this.isOver = true;
    if (this.connectId === undefined) this.send(DIAL_CLOSE, { 1: this.dialId });
    else this.send(CLOSE_REQUEST, { 1: this.connectId });
  }

  private send({ type, field }: typeof DATA, payload: Fields, onSent?: () => void): void {
    this.call.send(encodeMessage({ 1: type, [field]: payload }), onSent);
  }

  private async receive(): Promise<void> {
    for await (const packets of this.call.received()) {
      for (const bytes of packets) if (!this.handle(new Message(bytes))) return;
      // What is not read here is not acknowledged, which holds the proxy back.
      while (!this.destroyed && this.readableLength >= this.readableHighWaterMark)
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
    }
  }

  /** Returns whether more are to come. */
  private handle(packet: Message): boolean {
    switch (packet.integer(1)) {
      case DIAL_RESPONSE.type: {
        const response = packet.message(DIAL_RESPONSE.field);
        if (response.text(1)) throw new Error(response.text(1));
        this.connectId = response.bigint(2);
        this.emit('dialled');
        return !this.destroyed;
      }
      case DIAL_CLOSE.type:
        throw new Error('dial closed');
      case DATA.type: {
        const data = packet.message(DATA.field).bytes(3);
        if (data.length > 0 && !this.destroyed) this.push(data);
        return true;
      }
      case CLOSE_RESPONSE.type:
        if (this.connectId === undefined) throw new Error('tunnel closed');
        this.isOver = true;
        this.push(null);
        return false;
      default:
        return true;
    }
  }
}

export const konnectivity =
  (socketPath: string): Dial =>
  async (host, port, signal) => {
    const connection = await GrpcConnection.open({ origin: 'http://localhost', socketPath }, OPEN_MS, signal);
    const tunnel = new Tunnel(connection, joinHostPort(host, port)).on('error', () => {});
    try {
      await once(tunnel, 'dialled', { signal });
      return tunnel;
    } catch (error) {
      tunnel.destroy();
      throw error;
    }
  };
