// Reads the type declarations of a Go package. It relies on gofmt's layout: one field a line.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface GoField {
  /** Absent for an embedded struct. */
  goName?: string;
  /** With packages named as in the catalog, and without a pointer's `*`. */
  type: string;
  pointer: boolean;
  tags: Record<string, string>;
}

export type GoType = { fields: GoField[] } | { underlying: string; alias: boolean };

const PREDECLARED = new Set(['string', 'bool', 'byte', 'int', 'int32', 'int64', 'float64', 'map']);

/** `k8s.io/api/core/v1` is `core.v1`, and a package with no version keeps its last name. */
export function packageNameOf(path: string): string {
  const parts = path.split('/');
  return parts.slice(/^v\d/.test(parts.at(-1) ?? '') ? -2 : -1).join('.');
}

function importsOf(source: string): Map<string, string> {
  const imports = new Map<string, string>();
  for (const [, alias, path = ''] of source.matchAll(/^(?:\t|import )(?:(\w+) )?"([\w./-]+)"$/gm)) {
    imports.set(alias ?? path.slice(path.lastIndexOf('/') + 1), packageNameOf(path));
  }
  return imports;
}

function parseFile(source: string, packageName: string, types: Map<string, GoType>): void {
  const imports = importsOf(source);
  const qualify = (type: string): string =>
    type.replaceAll('*', '').replace(/(?:(\w+)\.)?(\w+)/g, (whole, alias: string | undefined, name: string) => {
      if (alias) return `${imports.get(alias)}.${name}`;
      return PREDECLARED.has(name) ? whole : `${packageName}.${name}`;
    });

  for (const [, name = '', body = ''] of source.matchAll(/^type (\w+) struct ?\{(?:\}|$([\s\S]*?)^\})/gm)) {
    const fields: GoField[] = [];
    for (const [, goName, type = '', tags = ''] of body.matchAll(/^\t(?:(\w+) +)?([\w.*[\]]+) +`([^`]*)`/gm)) {
      const pairs = [...tags.matchAll(/(\w+):"([^"]*)"/g)].map(([, key, value]) => [key, value]);
      fields.push({ goName, type: qualify(type), pointer: type.startsWith('*'), tags: Object.fromEntries(pairs) });
    }
    types.set(name, { fields });
  }
  for (const [, name = '', equals, type = ''] of source.matchAll(/^type (\w+) (= )?([\w.*[\]]+)(?: +\/\/.*)?$/gm)) {
    types.set(name, { underlying: qualify(type), alias: Boolean(equals) });
  }
}

export function readGoPackage(folder: string): Map<string, GoType> {
  const types = new Map<string, GoType>();
  for (const file of readdirSync(folder).sort()) {
    if (!file.endsWith('.go') || /_test\.go$|generated/.test(file)) continue;
    parseFile(readFileSync(join(folder, file), 'utf8'), packageNameOf(folder), types);
  }
  return types;
}

export function groupNameOf(folder: string): string | undefined {
  return /^const GroupName = "(.*)"/m.exec(readFileSync(join(folder, 'register.go'), 'utf8'))?.[1];
}
