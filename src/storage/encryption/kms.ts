import { createHmac, randomBytes } from 'node:crypto';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { encodeMessage, Message } from '../../net/grpc/message.ts';
import { aesgcm } from './ciphers.ts';
import type { KmsPlugin, Wrapped } from './kms-plugin.ts';
import type { Provider } from './provider.ts';

const SEED_BYTES = 32;
const INFO_BYTES = 32;
/** The other type, 0, is a key that is used as it is. Only kube-apiserver before 1.29 writes it. */
const SEED_TYPE = 1;
/** After the plugin last confirmed its key, so that a withdrawn key soon stops being used. */
const WRITES_ALLOWED_MS = 3 * 60_000;
const RETRY_UNWRAP_MS = 3000;

type Secret =
  | { readonly state: 'known'; readonly bytes: Buffer }
  | { readonly state: 'fetching'; readonly done: Promise<void> }
  | { readonly state: 'failed'; readonly why: string; readonly at: number };

/** HKDF-Expand for one block. Node's `hkdf` always extracts first. */
const deriveKey = (seed: Buffer, info: Buffer): Buffer =>
  createHmac('sha256', seed).update(info).update(Uint8Array.of(1)).digest();

function readEnvelope(encrypted: Buffer): { data: Buffer; wrapped: Wrapped; isSeed: boolean } {
  const envelope = new Message(encrypted);
  const wrapped = { keyId: envelope.text(2), ciphertext: envelope.bytes(3), annotations: envelope.repeated(4) };
  return { data: envelope.bytes(1), wrapped, isSeed: envelope.integer(5) === SEED_TYPE };
}

const nameOf = ({ ciphertext, keyId }: Wrapped): string => `${ciphertext.toString('base64')} ${keyId}`;

/** KMS v2: each value has a key of its own, derived from a seed that the plugin wraps. */
export class KmsProvider implements Provider {
  readonly prefix: Buffer;
  /** Why the last `refresh` failed. */
  problem: string | undefined;
  private writing: { seed: Buffer; wrapped: Wrapped; until: number } | undefined;
  private readonly secrets = new Map<string, Secret>();

  constructor(
    readonly name: string,
    readonly plugin: KmsPlugin,
  ) {
    this.prefix = Buffer.from(`k8s:enc:kms:v2:${name}:`);
  }

  /** Asks the plugin for its key, and makes a new seed if that has changed. */
  async refresh(): Promise<void> {
    try {
      const keyId = await this.plugin.currentKeyId();
      let { seed, wrapped } = this.writing ?? {};
      if (!seed || wrapped?.keyId !== keyId) {
        seed = randomBytes(SEED_BYTES);
        wrapped = await this.plugin.wrap(seed);
        if (wrapped.keyId !== keyId) throw new Error('the plugin encrypts with another key than its status names');
        this.secrets.set(nameOf(wrapped), { state: 'known', bytes: seed });
      }
      this.writing = { seed, wrapped, until: performance.now() + WRITES_ALLOWED_MS };
      this.problem = undefined;
    } catch (error) {
      this.problem = `KMS provider ${this.name}: ${messageOf(error)}`;
    }
  }

  encrypt(plain: Buffer, path: string): Buffer {
    if (!this.writing || performance.now() > this.writing.until)
      throw new Error(this.problem ?? `KMS provider ${this.name} has not confirmed its key`);
    const { seed, wrapped } = this.writing;
    const info = randomBytes(INFO_BYTES);
    const data = Buffer.concat([info, aesgcm.encrypt(deriveKey(seed, info), plain, path)]);
    return encodeMessage({ 1: data, 2: wrapped.keyId, 3: wrapped.ciphertext, 4: wrapped.annotations, 5: SEED_TYPE });
  }

  decrypt(encrypted: Buffer, path: string): { plain: Buffer; isStale: boolean } {
    const { data, wrapped, isSeed } = readEnvelope(encrypted);
    const secret = this.secrets.get(nameOf(wrapped));
    if (secret?.state !== 'known') {
      // So that the client's next try may succeed.
      void this.fetch(wrapped);
      throw new Error(`failed to decrypt DEK, error: ${secret?.state === 'failed' ? secret.why : 'not fetched yet'}`);
    }
    const plain = isSeed
      ? aesgcm.decrypt(deriveKey(secret.bytes, data.subarray(0, INFO_BYTES)), data.subarray(INFO_BYTES), path)
      : aesgcm.decrypt(secret.bytes, data, path);
    return { plain, isStale: !isSeed || wrapped.keyId !== this.writing?.wrapped.keyId };
  }

  prepare(encrypted: Buffer): Promise<void> | undefined {
    try {
      return this.fetch(readEnvelope(encrypted).wrapped);
    } catch {
      // Whoever reads a damaged value is told.
      return undefined;
    }
  }

  private fetch(wrapped: Wrapped): Promise<void> | undefined {
    const name = nameOf(wrapped);
    const secret = this.secrets.get(name);
    if (secret?.state === 'fetching') return secret.done;
    if (secret?.state === 'known' || (secret && performance.now() < secret.at + RETRY_UNWRAP_MS)) return undefined;
    const done = this.plugin.unwrap(wrapped).then(
      (bytes) => void this.secrets.set(name, { state: 'known', bytes }),
      (error: unknown) =>
        void this.secrets.set(name, { state: 'failed', why: messageOf(error), at: performance.now() }),
    );
    this.secrets.set(name, { state: 'fetching', done });
    return done;
  }
}
