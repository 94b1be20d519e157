/** One way of encrypting, with one key. What it encrypts is stored behind its prefix. */
export interface Provider {
  /** Such as `k8s:enc:aesgcm:v1:NAME:`. */
  readonly prefix: Buffer;
  encrypt(plain: Buffer, path: string): Buffer;
  decrypt(encrypted: Buffer, path: string): { plain: Buffer; isStale: boolean };
  prepare?(encrypted: Buffer): Promise<void> | undefined;
}
