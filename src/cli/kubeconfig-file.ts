// The kubeconfigs that `keelson up` writes. Each ends with its own checksum, by which an edited one is known.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { replaceFile } from './replace-file.ts';

const SERVER = /server: "?https:\/\/\S+:(\d+)/;

const sealed = (text: string): string =>
  `${text}# keelson replaces this file unless it is edited: ${createHash('sha256').update(text).digest('hex').slice(0, 16)}\n`;

const readIfThere = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

/** Where the new text goes if the file itself has been edited. */
const besides = (path: string): string => `${path}.fresh`;

export const lastPort = (path: string): number | undefined =>
  Number(SERVER.exec(readIfThere(path) ?? '')?.[1]) || undefined;

/** Earlier releases wrote neither a checksum nor a namespace. */
const inEarlierForm = (text: string): string =>
  text.replace(/^ {4}namespace: .*\n/m, '').replace(/(127\.0\.0\.1):\d+/, '$1');

const isUnedited = (found: string, wanted: string): boolean =>
  found === sealed(found.replace(/#[^\n]*\n$/, '')) ||
  (!found.includes('namespace:') && inEarlierForm(found) === inEarlierForm(wanted));

/** Resolves to the path of a kubeconfig that leads to this server, which is `path` unless that was edited and does not. */
export async function writeKubeconfig(path: string, text: string): Promise<string> {
  const found = readIfThere(path);
  if (found === undefined || isUnedited(found, text)) {
    await replaceFile(path, sealed(text));
    return path;
  }
  const fresh = await writeKubeconfig(besides(path), text);
  const [, ca = ''] = /certificate-authority-data: (\S+)/.exec(text) ?? [];
  const stillLeads = found.includes(ca) && SERVER.exec(found)?.[1] === SERVER.exec(text)?.[1];
  if (!stillLeads)
    process.stderr.write(
      `${path} has been edited, so it is left alone. It no longer leads to this server: use ${fresh}\n`,
    );
  return stillLeads ? path : fresh;
}
