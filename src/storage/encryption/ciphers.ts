// The layouts are kube-apiserver's: a random nonce, and then what the cipher gives.
import { type CipherGCMTypes, createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import { quote } from '../../machinery/errors/status-error.ts';
import type { Provider } from './provider.ts';

export interface Cipher {
  readonly keySizes: readonly number[];
  encrypt(key: Buffer, plain: Buffer, path: string): Buffer;
  decrypt(key: Buffer, encrypted: Buffer, path: string): Buffer;
}

const AES_KEY_SIZES = [16, 24, 32];
const GCM = { nonce: 12, tag: 16 };
const CBC_BLOCK = 16;
const SECRETBOX_NONCE = 24;

const gcmFor = (key: Buffer): CipherGCMTypes => `aes-${key.length * 8}-gcm` as CipherGCMTypes;

/** The value is bound to its path, so it cannot be copied to another key. */
export const aesgcm: Cipher = {
  keySizes: AES_KEY_SIZES,
  encrypt(key, plain, path) {
    const nonce = randomBytes(GCM.nonce);
    const cipher = createCipheriv(gcmFor(key), key, nonce).setAAD(Buffer.from(path));
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  },
  decrypt(key, encrypted, path) {
    const cipher = createDecipheriv(gcmFor(key), key, encrypted.subarray(0, GCM.nonce), { authTagLength: GCM.tag });
    cipher.setAAD(Buffer.from(path)).setAuthTag(encrypted.subarray(-GCM.tag));
    return Buffer.concat([cipher.update(encrypted.subarray(GCM.nonce, -GCM.tag)), cipher.final()]);
  },
};

const aescbc: Cipher = {
  keySizes: AES_KEY_SIZES,
  encrypt(key, plain) {
    const vector = randomBytes(CBC_BLOCK);
    const cipher = createCipheriv(`aes-${key.length * 8}-cbc`, key, vector);
    return Buffer.concat([vector, cipher.update(plain), cipher.final()]);
  },
  decrypt(key, encrypted) {
    const cipher = createDecipheriv(`aes-${key.length * 8}-cbc`, key, encrypted.subarray(0, CBC_BLOCK));
    return Buffer.concat([cipher.update(encrypted.subarray(CBC_BLOCK)), cipher.final()]);
  },
};

const secretbox: Cipher = {
  keySizes: [32],
  encrypt(key, plain) {
    const nonce = randomBytes(SECRETBOX_NONCE);
    return Buffer.concat([nonce, xsalsa20poly1305(key, nonce).encrypt(plain)]);
  },
  decrypt: (key, encrypted) =>
    Buffer.from(
      xsalsa20poly1305(key, encrypted.subarray(0, SECRETBOX_NONCE)).decrypt(encrypted.subarray(SECRETBOX_NONCE)),
    ),
};

export const CIPHERS = { aescbc, aesgcm, secretbox };
export type CipherName = keyof typeof CIPHERS;

export const keyProvider = (cipher: CipherName, name: string, key: Buffer): Provider => ({
  prefix: Buffer.from(`k8s:enc:${cipher}:v1:${name}:`),
  encrypt: (plain, path) => CIPHERS[cipher].encrypt(key, plain, path),
  decrypt(encrypted, path) {
    try {
      return { plain: CIPHERS[cipher].decrypt(key, encrypted, path), isStale: false };
    } catch (cause) {
      throw new Error(`the ${cipher} key ${quote(name)} does not decrypt it`, { cause });
    }
  },
});
