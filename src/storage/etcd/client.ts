import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { Code, GrpcConnection, GrpcError, type GrpcTarget } from '../../net/grpc/connection.ts';
import { Message } from '../../net/grpc/message.ts';
import type { Logger } from '../../observability/log.ts';
import { classified, wasNotBegun } from './failures.ts';
import type { Call } from './protocol.ts';

const DIAL_MS = 2000;
const RETRY_MS = 100;
/** A member that takes longer over a read is left for the next. */
const READ_MS = 3000;
/** etcd itself gives up on a write after seven seconds. */
const WRITE_MS = 10_000;

export interface EtcdTarget {
  /** URLs of members of one cluster, best first. */
  readonly servers: readonly string[];
  /** Called for each connection, so that renewed certificates are used. */
  tls?(): GrpcTarget['tls'];
  readonly via?: GrpcTarget['via'];
}

const isPassing = (error: unknown): error is GrpcError => error instanceof GrpcError && error.isPassing;

/** Talks to one member of an etcd cluster at a time, and moves to the next when that one fails. */
export class EtcdClient {
  /** Why the last call or connection failed, until a call succeeds. */
  problem: string | undefined;
  /** The members are kine, which keeps the data in SQL and takes only the calls that kube-apiserver makes. */
  isKine = false;
  private readonly leaveListeners = new Set<() => void>();
  private connection: GrpcConnection | undefined;
  private dialing: Promise<void> | undefined;
  private member = 0;
  private isClosed = false;

  constructor(
    private readonly target: EtcdTarget,
    private readonly log: Logger,
  ) {}

  get isConnected(): boolean {
    return this.connection?.isOpen ?? false;
  }

  /** Tried until the deadline, wherever it can be. */
  read<T>(call: Call<T>, deadline: number, patienceMs = READ_MS): Promise<T> {
    return this.sendWhile(isPassing, call, deadline, patienceMs);
  }

  /** Never sent again once it may have happened, since that could repeat it. */
  write<T>(call: Call<T>, deadline: number): Promise<T> {
    return this.sendWhile(wasNotBegun, call, deadline, WRITE_MS);
  }

  /** Calls `listener` whenever a member is given up on, until the returned function is called. */
  onLeave(listener: () => void): () => void {
    this.leaveListeners.add(listener);
    return () => this.leaveListeners.delete(listener);
  }

  async connect(deadline: number): Promise<GrpcConnection> {
    while (!this.connection?.isOpen) {
      if (this.isClosed) throw new GrpcError(Code.unavailable, 'the server is shutting down');
      if (performance.now() >= deadline)
        throw new GrpcError(Code.deadlineExceeded, this.problem ?? 'etcd has not answered');
      this.dialing ??= this.dial().finally(() => {
        this.dialing = undefined;
      });
      await this.dialing;
    }
    return this.connection;
  }

  /** Gives up on a member that has failed. Writes that are under way there may still finish. */
  leave(connection: GrpcConnection, why: string): void {
    if (connection !== this.connection) return;
    this.connection = undefined;
    connection.close(WRITE_MS);
    this.moveOn(why);
    for (const listener of this.leaveListeners) listener();
  }

  close(): void {
    this.isClosed = true;
    this.connection?.close();
    this.connection = undefined;
  }

  private async sendWhile<T>(
    mayRetry: (error: unknown) => boolean,
    call: Call<T>,
    deadline: number,
    patienceMs: number,
  ): Promise<T> {
    for (;;) {
      try {
        return await this.send(call, deadline, patienceMs);
      } catch (error) {
        if (!mayRetry(error) || this.isClosed || performance.now() >= deadline) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  private async send<T>({ path, request, read }: Call<T>, deadline: number, patienceMs: number): Promise<T> {
    const connection = this.connection?.isOpen ? this.connection : await this.connect(deadline);
    const timeLeft = deadline - performance.now();
    try {
      const answer = await connection.call(path, request, Math.min(timeLeft, patienceMs));
      if (this.problem) this.log.info('etcd answers again', { endpoint: this.target.servers[this.member] });
      this.problem = undefined;
      return read(new Message(answer));
    } catch (thrown) {
      const error = classified(thrown);
      // A caller's short deadline is not the member's fault.
      if (isPassing(error) && (error.code === Code.unavailable || timeLeft > patienceMs))
        this.leave(connection, error.message);
      throw error;
    }
  }

  private async dial(): Promise<void> {
    try {
      const connection = await GrpcConnection.open(this.grpcTarget(), DIAL_MS);
      if (this.isClosed) connection.close();
      else this.connection = connection;
    } catch (error) {
      this.moveOn(messageOf(error));
      await sleep(RETRY_MS);
    }
  }

  private grpcTarget(): GrpcTarget {
    const url = this.target.servers[this.member] ?? '';
    // A member that has no leader then refuses at once, and ends its watches.
    const metadata = { hasleader: 'true' };
    if (url.startsWith('unix:'))
      return { origin: 'http://localhost', socketPath: url.replace(/^unix:(\/\/)?/, ''), metadata };
    return {
      origin: url,
      tls: url.startsWith('https:') ? this.target.tls?.() : undefined,
      via: this.target.via,
      metadata,
    };
  }

  private moveOn(why: string): void {
    const { servers } = this.target;
    if (!this.problem && !this.isClosed) this.log.warn('etcd has failed', { endpoint: servers[this.member], err: why });
    this.problem = `${servers[this.member]}: ${why}`;
    this.member = (this.member + 1) % servers.length;
  }
}
