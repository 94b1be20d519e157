import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { type Duplex, type Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { Eventually } from '../machinery/object.ts';

/** Text, or pieces that are sent one after the other and must not change meanwhile. */
export type Payload = string | readonly Uint8Array[];

/**
 * One request and its answer, in either version of HTTP. Writing to one that the client has left does nothing, and nor
 * does a second answer.
 */
export interface Exchange {
  readonly method: string;
  /** The path and the query, as sent. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Names and values in turn, for headers that repeat. */
  readonly rawHeaders: readonly string[];
  /** The same object for every request of a connection. */
  readonly socket: TLSSocket;
  readonly hasBody: boolean;
  readonly isAnswered: boolean;
  /** The answer has been sent whole, or the client has left. */
  readonly isClosed: boolean;
  /** 0 until the answer begins. */
  readonly status: number;
  /** Present if the client asks for another protocol. Takes over the connection, on which nothing is sent yet. */
  readonly upgrade?: () => Duplex;
  /** Told the status as the answer begins, even if the client has left. */
  onAnswer?: (status: number) => void;
  /** Fails with a 413 as soon as the body is too long. */
  readBody(): Eventually<Buffer>;
  /** In place of `readBody`, for a body of any length. */
  streamBody(): Readable;
  /** However the exchange ends. */
  onClose(listener: () => void): void;
  send(status: number, headers: OutgoingHttpHeaders, body?: Payload): void;
  /** Starts an answer whose body follows. The stream emits `close` however it ends, and is destroyed if it has. */
  open(status: number, headers: OutgoingHttpHeaders): Writable;
  /** Breaks off an answer, so that the client knows that it is not whole. */
  abort(): void;
  /** Has the client send its later requests on a new connection. Call it before answering. */
  retireConnection(): void;
}

export const closedSink = (): Writable => new Writable().destroy();

/** Every value of a header, in order. `name` is in lower case. */
export function headerValues({ rawHeaders }: Exchange, name: string): string[] {
  return rawHeaders
    .filter((_, index) => index % 2 === 1 && rawHeaders[index - 1]?.toLowerCase() === name)
    .map(headerText);
}

/** Node gives a header's bytes one to a character. */
export const headerText = (value: string): string => Buffer.from(value, 'latin1').toString();
