import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const MAX_WAITING = 100;

/** HTTP/1.1 answers that wait behind an earlier one. Node neither limits them nor tells them that the client has left. */
export class Pipelines {
  private readonly waiting = new WeakMap<Socket, Set<ServerResponse>>();

  /** Returns false, and closes the connection, if too many wait. */
  add(socket: Socket, response: ServerResponse): boolean {
    const waiting = this.waiting.get(socket) ?? this.begin(socket);
    if (waiting.size >= MAX_WAITING) socket.destroy();
    else waiting.add(response.once('socket', () => waiting.delete(response)));
    return !socket.destroyed;
  }

  private begin(socket: Socket): Set<ServerResponse> {
    const waiting = new Set<ServerResponse>();
    this.waiting.set(socket, waiting);
    socket.once('close', () => {
      for (const response of waiting) response.destroy().emit('close');
    });
    return waiting;
  }
}

/**
 * Node hands over a request to upgrade while an earlier answer still has the connection, and would throw if it were
 * answered. One that is only being flushed is waited for. Behind any other, the connection closes.
 */
export function whenFree(socket: Socket & { _httpMessage?: ServerResponse | null }, use: () => void): void {
  const earlier = socket._httpMessage;
  if (!socket.writable || (earlier && !earlier.writableEnded)) socket.destroy();
  else if (earlier) earlier.once('close', () => whenFree(socket, use));
  else use();
}
