import { randomUUID } from 'node:crypto';
import { encodeMessage, type Fields, Message } from '../../net/grpc/message.ts';
import { GrpcPeer } from '../../net/grpc/peer.ts';

/** A secret as the plugin has encrypted it, with all that it needs to decrypt it again. */
export interface Wrapped {
  readonly ciphertext: Buffer;
  readonly keyId: string;
  /** The entries of a protobuf map, which are only passed on. */
  readonly annotations: readonly Buffer[];
}

/** A KMS v2 plugin behind its Unix socket. */
export class KmsPlugin {
  private readonly peer: GrpcPeer;

  constructor(socketPath: string, timeoutMs: number) {
    this.peer = new GrpcPeer({ origin: 'http://localhost', socketPath }, timeoutMs);
  }

  /** Rejects unless the plugin is healthy. */
  async currentKeyId(): Promise<string> {
    const status = await this.call('Status', {});
    const [version, health, keyId] = [status.text(1), status.text(2), status.text(3)];
    if (health !== 'ok') throw new Error(`got unexpected healthz status: ${health}`);
    if (version !== 'v2' && version !== 'v2beta1') throw new Error(`expected KMSv2 API version v2, got ${version}`);
    if (!keyId) throw new Error('got an empty KMSv2 keyID');
    return keyId;
  }

  async wrap(secret: Buffer): Promise<Wrapped> {
    const answer = await this.call('Encrypt', { 1: secret, 2: randomUUID() });
    if (answer.bytes(1).length === 0) throw new Error('the plugin gave no ciphertext');
    return { ciphertext: answer.bytes(1), keyId: answer.text(2), annotations: answer.repeated(3) };
  }

  async unwrap({ ciphertext, keyId, annotations }: Wrapped): Promise<Buffer> {
    return (await this.call('Decrypt', { 1: ciphertext, 2: randomUUID(), 3: keyId, 4: annotations })).bytes(1);
  }

  close(): void {
    this.peer.close();
  }

  private async call(method: string, request: Fields): Promise<Message> {
    return new Message(await this.peer.call(`/v2.KeyManagementService/${method}`, encodeMessage(request)));
  }
}
