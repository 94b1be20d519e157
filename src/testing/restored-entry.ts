import type { KubeObject } from '../machinery/object.ts';
import type { Draft, Entry } from '../storage/entry.ts';

const BEFORE_REVISION = '"resourceVersion":"';

export const objectIn = <T extends KubeObject>(json: Buffer): T => JSON.parse(json.toString());

/** The bytes are spliced, since parsing them and writing them again would lose the order of keys and large integers. */
function withRevision({ bytes, revision: old }: Entry, revision: number): Buffer {
  const [found, wanted] = [`${BEFORE_REVISION}${old}"`, `${BEFORE_REVISION}${revision}"`];
  for (let at = bytes.indexOf(found); at >= 0; ) {
    const spliced = Buffer.allocUnsafeSlow(bytes.length - found.length + wanted.length);
    bytes.copy(spliced, 0, 0, at);
    bytes.copy(spliced, at + spliced.write(wanted, at), at + found.length);
    at = bytes.indexOf(found, at + 1);
    // Another field may have the same name and the same value.
    if (at < 0 || objectIn(spliced).metadata.resourceVersion === String(revision)) return spliced;
  }
  return bytes;
}

/** What stores `entry` again. One that expires gets back the time that it had left `ageMs` ago. */
export const restoredEntry = (entry: Entry, ageMs: number): Draft => ({
  get object() {
    return objectIn(entry.bytes);
  },
  render: (revision) => withRevision(entry, revision),
  expiresAt: entry.expiresAt && entry.expiresAt + ageMs,
});
