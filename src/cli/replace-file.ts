import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

/** For its owner alone. A reader finds the old text or the new, and never a part. */
export async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.new`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, text, { mode: 0o600 });
  await rename(draft, path);
}
