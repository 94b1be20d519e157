import { type GroupResource, internalError, messageOf } from '../../machinery/errors/status-error.ts';
import { isEncrypted, type Place, type Transformer } from '../transformer.ts';
import type { Provider } from './provider.ts';

export const identity: Provider = {
  prefix: Buffer.alloc(0),
  encrypt: (plain) => plain,
  decrypt: (plain) => ({ plain, isStale: false }),
};

/** By `secrets.`, `deployments.apps`, `*.apps` or `*.*`. The first provider writes, and any may read. */
export type Rules = ReadonlyMap<string, readonly Provider[]>;

const accepts = (provider: Provider, stored: Buffer): boolean =>
  provider === identity ? !isEncrypted(stored) : provider.prefix.equals(stored.subarray(0, provider.prefix.length));

/** Encrypts each resource as the rules say. They can be changed at any time. */
export class ProviderChain implements Transformer {
  rules: Rules = new Map();

  /** `resourceOf` gives nothing for a collection that is never encrypted. */
  constructor(private readonly resourceOf: (collection: string) => GroupResource | undefined) {}

  encrypt({ collection, path }: Place, plain: Buffer): Buffer {
    const [provider = identity] = this.providersOf(collection);
    if (provider === identity) return plain;
    try {
      return Buffer.concat([provider.prefix, provider.encrypt(plain, path)]);
    } catch (error) {
      throw internalError(messageOf(error));
    }
  }

  decrypt({ collection, path }: Place, stored: Buffer): { plain: Buffer; isStale: boolean } {
    let failure: unknown = new Error(
      isEncrypted(stored) ? 'no matching key was found for the provided value' : 'no matching prefix found',
    );
    // Two keys may have one name.
    for (const [index, provider] of this.providersOf(collection).entries()) {
      if (!accepts(provider, stored)) continue;
      try {
        const { plain, isStale } = provider.decrypt(stored.subarray(provider.prefix.length), path);
        return { plain, isStale: isStale || index > 0 };
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  prepare(collection: string, stored: Buffer): Promise<void> | undefined {
    if (!isEncrypted(stored)) return undefined;
    const provider = this.providersOf(collection).find((each) => accepts(each, stored));
    return provider?.prepare?.(stored.subarray(provider.prefix.length));
  }

  private providersOf(collection: string): readonly Provider[] {
    const resource = this.resourceOf(collection);
    if (!resource) return [identity];
    const { rules } = this;
    const { group, name } = resource;
    return rules.get(`${name}.${group}`) ?? rules.get(`*.${group}`) ?? rules.get('*.*') ?? [identity];
  }
}
