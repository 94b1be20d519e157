import type { Place } from '../transformer.ts';

/** A collection that has a key only while `keelson migrate` is filling etcd. */
export const UNFINISHED_MIGRATION = 'keelson-migration';

/** Where servers note their releases. */
export const RELEASE_NOTES = 'keelson-releases';

/** kine makes this key for itself. */
export const KINE_HEALTH = '/registry/health';

/** kube-apiserver's keys: the prefix, a collection such as `pods`, `services/specs` or `example.com/widgets`, and the rest. */
export class Keys {
  /** The range that holds them all. */
  readonly first: string;
  readonly end: string;

  constructor(prefix: string) {
    const root = ['', ...prefix.split('/').filter(Boolean)].join('/');
    this.first = `${root}/`;
    // `0` is the character after `/`.
    this.end = `${root}0`;
  }

  place(collection: string, key: string): Place {
    return { collection, path: `${this.first}${collection}/${key}` };
  }

  split(path: string): { collection: string; key: string } {
    const [, collection = '', key = ''] =
      /^((?:services|[^/.]*\.[^/]*)\/[^/]*|[^/]*)\/?(.*)$/s.exec(path.slice(this.first.length)) ?? [];
    return { collection, key };
  }
}
