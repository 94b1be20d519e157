// --service-account-signing-endpoint: another program holds the keys, behind a Unix socket.
import { createPublicKey } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { internalError, messageOf, quote } from '../machinery/errors/status-error.ts';
import { isObject } from '../machinery/json/value.ts';
import { MAX_TIMER_MS } from '../machinery/time.ts';
import { GrpcError } from '../net/grpc/connection.ts';
import { encodeMessage, type Fields, Message } from '../net/grpc/message.ts';
import { GrpcPeer } from '../net/grpc/peer.ts';
import type { Logger } from '../observability/log.ts';
import type { ServiceAccountKeys } from './service-account-keys.ts';
import { SigningKey } from './signing-keys.ts';

const CALL_MS = 10_000;
/** After the keys could not be fetched. */
const RETRY_MS = 10_000;
/** Anyone can send a token that names an unknown key, so the signer is not asked for each. */
const MIN_PAUSE_MS = 250;
const MIN_TOKEN_SECONDS = 600;
const MAX_ID_BYTES = 1024;
const ALGORITHMS = ['RS256', 'ES256', 'ES384', 'ES512'];

export interface SignerOptions {
  readonly socketPath: string;
  /** Of the service ExternalJWTSigner. */
  readonly version: string;
  readonly log: Logger;
  readonly stopping: AbortSignal;
}

function keyIn(entry: Message): SigningKey {
  const id = entry.text(1);
  if (!id || entry.bytes(1).length > MAX_ID_BYTES) throw new Error(`found invalid public key id ${quote(id)}`);
  return new SigningKey(createPublicKey({ key: entry.bytes(2), format: 'der', type: 'spki' }), id);
}

/** Returns the id of its key. */
function checkHeader(encoded: string): string {
  const header: unknown = JSON.parse(Buffer.from(encoded, 'base64url').toString());
  if (!isObject(header) || /[^\w-]/.test(encoded)) throw new Error('it is not a JSON object in base64url');
  const { typ, kid, alg = '', ...others } = header;
  const [other] = Object.keys(others);
  if (other !== undefined) throw new Error(`while parsing header JSON: json: unknown field ${quote(other)}`);
  if (typ !== 'JWT') throw new Error('bad type');
  if (!kid || typeof kid !== 'string') throw new Error('key id missing');
  if (Buffer.byteLength(kid) > MAX_ID_BYTES) throw new Error('key id longer than 1 kb');
  if (!ALGORITHMS.includes(String(alg))) throw new Error(`bad signing algorithm ${quote(String(alg))}`);
  return kid;
}

export class ExternalSigner implements ServiceAccountKeys {
  verifying: readonly SigningKey[] = [];
  published: readonly SigningKey[] = [];
  maxSeconds = 0;
  private readonly peer: GrpcPeer;
  private askedAt = -Infinity;
  private staleAt = 0;
  private refreshing: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(private readonly options: SignerOptions) {
    this.peer = new GrpcPeer({ origin: 'http://localhost', socketPath: options.socketPath }, CALL_MS);
    options.stopping.addEventListener('abort', () => {
      clearTimeout(this.timer);
      this.peer.close();
    });
  }

  /** Waits up to `patienceMs` for a signer that starts with the server. */
  static async open(options: SignerOptions, patienceMs: number): Promise<ExternalSigner> {
    const signer = new ExternalSigner(options);
    const deadline = performance.now() + patienceMs;
    let metadata: Message | undefined;
    for (let attempts = 1; !metadata; attempts++) {
      try {
        metadata = await signer.call('Metadata');
      } catch (error) {
        if ((error instanceof GrpcError && !error.isPassing) || performance.now() >= deadline) throw error;
        if (attempts === 1) options.log.warn('Waiting for the token signer', { err: messageOf(error) });
        await sleep(MIN_PAUSE_MS);
      }
    }
    signer.maxSeconds = metadata.integer(1);
    if (signer.maxSeconds < MIN_TOKEN_SECONDS)
      throw new Error(`its tokens live for at most ${signer.maxSeconds}s, and the least is ${MIN_TOKEN_SECONDS}s`);
    await signer.fetchKeys();
    return signer;
  }

  get maxAgeSeconds(): number {
    return Math.max(Math.floor((this.staleAt - performance.now()) / 1000), 0);
  }

  async sign(claims: object): Promise<string> {
    const payload = Buffer.from(JSON.stringify(claims)).toString('base64url');
    const failure = (why: string): Error => internalError(`failed to generate token: ${why}`);
    const answer = await this.call('Sign', { 1: payload }).catch((error: unknown) => {
      throw failure(`while signing jwt: ${messageOf(error)}`);
    });
    const [header, signature] = [answer.text(1), answer.text(2)];
    try {
      await this.requirePublished(checkHeader(header));
    } catch (error) {
      throw failure(`while validating header: ${messageOf(error)}`);
    }
    if (!signature) throw failure('empty signature returned');
    return `${header}.${payload}.${signature}`;
  }

  refresh(): Promise<void> {
    const { log, stopping } = this.options;
    this.refreshing ??= sleep(Math.max(this.askedAt + MIN_PAUSE_MS - performance.now(), 0))
      .then(() => this.fetchKeys())
      .catch((error: unknown) => {
        if (stopping.aborted) return;
        log.error("Unable to fetch the token signer's keys: keeping the last good ones", { err: messageOf(error) });
        this.refreshIn(RETRY_MS);
      })
      .finally(() => {
        this.refreshing = undefined;
      });
    return this.refreshing;
  }

  /** Others could not verify a token whose key they are not told of. */
  private async requirePublished(kid: string): Promise<void> {
    if (!this.verifying.some(({ id }) => id === kid)) await this.refresh();
    if (this.verifying.some((key) => key.id === kid && !this.published.includes(key)))
      throw new Error(`key used for signing JWT (kid: ${kid}) is excluded from OIDC discovery docs`);
  }

  private async fetchKeys(): Promise<void> {
    this.askedAt = performance.now();
    const answer = await this.call('FetchKeys');
    const [entries, seconds] = [answer.repeated(1).map((bytes) => new Message(bytes)), answer.integer(3)];
    if (seconds <= 0) throw new Error(`found invalid refresh hint (${seconds}s)`);
    if (entries.length === 0) throw new Error('found no keys');
    if (answer.repeated(2).length === 0) throw new Error('found no data timestamp');
    // A key that has not changed stays the same object, so that its tokens need not be verified again.
    this.verifying = entries
      .map(keyIn)
      .map(
        (key) => this.verifying.find(({ id, publicKey }) => id === key.id && publicKey.equals(key.publicKey)) ?? key,
      );
    this.published = this.verifying.filter((_, index) => !entries[index]?.boolean(3));
    this.staleAt = performance.now() + seconds * 1000;
    this.refreshIn(seconds * 1000);
  }

  private refreshIn(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), Math.min(milliseconds, MAX_TIMER_MS)).unref();
  }

  private async call(method: string, request: Fields = {}): Promise<Message> {
    const { version, stopping } = this.options;
    if (stopping.aborted) throw new Error('the server is shutting down');
    return new Message(await this.peer.call(`/${version}.ExternalJWTSigner/${method}`, encodeMessage(request)));
  }
}
