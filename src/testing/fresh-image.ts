import { randomUUID } from 'node:crypto';
import { type Backend, noBackend } from '../storage/backend.ts';
import type { Store } from '../storage/store.ts';
import { objectIn } from './restored-entry.ts';

/**
 * What a server has written by the end of its start, as a backend that others can start from. They check it and bring
 * it up to date as after any restart, which is quicker than making it. Each gets uids of its own, since that of
 * kube-system is how programs tell clusters apart.
 */
export function freshImage(store: Store): Backend {
  const last = store.revision;
  const changes = [...store.collections()]
    .flatMap(({ window }) => window.since(0))
    .sort((a, b) => a.revision - b.revision)
    .map(({ collection, key, revision, current }) => {
      const uid = current && objectIn(current.bytes).metadata.uid;
      return { collection, key, revision, bytes: current?.bytes, expiresAt: current?.expiresAt ?? 0, uid };
    });
  return {
    ...noBackend,
    async recover(into) {
      const uids = new Map<string, string>();
      for (const { collection, key, revision, bytes, expiresAt, uid } of changes) {
        const content = bytes && Buffer.allocUnsafeSlow(bytes.length);
        if (content) bytes.copy(content);
        if (content && uid) {
          const own = uids.get(uid) ?? randomUUID();
          uids.set(uid, own);
          content.write(own, content.indexOf(uid));
        }
        into.change(collection, key, revision, content, expiresAt);
      }
      return last;
    },
  };
}
