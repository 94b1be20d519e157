/** One way of encrypting, with one key. What it seals is stored behind its prefix. */
export interface Provider {
  /** Such as `k8s:enc:aesgcm:v1:NAME:`. */
  readonly prefix: Buffer;
  seal(plain: Buffer, path: string): Buffer;
  open(sealed: Buffer, path: string): { plain: Buffer; isStale: boolean };
  prepare?(sealed: Buffer): Promise<void> | undefined;
}
