// Reads the type declarations of a Go package. It relies on gofmt's layout: one field a line.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The lines such as `+listType=map` in the comment above a declaration, without their `+`. */
export type Markers = readonly string[];

export interface GoField {
  /** Absent for an embedded struct. */
  goName?: string;
  /** With packages named as in the catalog, and without a pointer's `*`. */
  type: string;
  pointer: boolean;
  tags: Record<string, string>;
  markers: Markers;
}

export type GoType = { markers: Markers } & (
  | { fields: GoField[] }
  | { underlying: string; alias: boolean; constants: Map<string, string> }
);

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

function markersAbove(source: string, index: number): Markers {
  const lines = source
    .slice(Math.max(0, index - 20_000), index)
    .split('\n')
    .slice(0, -1);
  const comment = lines.slice(lines.findLastIndex((line) => !/^\s*\/\//.test(line)) + 1);
  return comment.flatMap((line) => /^\s*\/\/ *\+(.*)/.exec(line)?.[1]?.trim() ?? []);
}

function parseFile(source: string, packageName: string, types: Map<string, GoType>): void {
  const imports = importsOf(source);
  const qualify = (type: string): string =>
    type.replaceAll('*', '').replace(/(?:(\w+)\.)?(\w+)/g, (whole, alias: string | undefined, name: string) => {
      if (alias) return `${imports.get(alias)}.${name}`;
      return PREDECLARED.has(name) ? whole : `${packageName}.${name}`;
    });

  for (const { 1: name = '', 2: body = '', index } of source.matchAll(
    /^type (\w+) struct ?\{(?:\}|$([\s\S]*?)^\})/gm,
  )) {
    const fields: GoField[] = [];
    for (const match of body.matchAll(/^\t(?:(\w+) +)?([\w.*[\]]+) +`([^`]*)`/gm)) {
      const [, goName, type = '', text = ''] = match;
      const tags = Object.fromEntries([...text.matchAll(/(\w+):"([^"]*)"/g)].map(([, key, value]) => [key, value]));
      const markers = markersAbove(body, match.index);
      fields.push({ goName, type: qualify(type), pointer: type.startsWith('*'), tags, markers });
    }
    types.set(name, { fields, markers: markersAbove(source, index) });
  }
  for (const match of source.matchAll(/^type (\w+) (= )?([\w.*[\]]+)(?: +\/\/.*)?$/gm)) {
    const [, name = '', equals, type = ''] = match;
    const markers = markersAbove(source, match.index);
    types.set(name, { underlying: qualify(type), alias: Boolean(equals), constants: new Map(), markers });
  }
}

export function readGoPackage(folder: string): Map<string, GoType> {
  const types = new Map<string, GoType>();
  const sources = readdirSync(folder)
    .sort()
    .filter((file) => file.endsWith('.go') && !/_test\.go$|generated/.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  for (const source of sources) parseFile(source, packageNameOf(folder), types);
  // The address types of an EndpointSlice are the only values that come from another package.
  const constant = /^(?:\t|const )(\w+) +(?:(\w+) += |= (\w+)\()(?:"([^"]*)"|v1\.(IPv\d)Protocol)/gm;
  for (const [, name = '', declared, converted = '', text, family = ''] of sources.join('\n').matchAll(constant)) {
    const type = types.get(declared ?? converted);
    if (type && 'constants' in type) type.constants.set(name, text ?? family);
  }
  return types;
}

export function groupNameOf(folder: string): string | undefined {
  return /^const GroupName = "(.*)"/m.exec(readFileSync(join(folder, 'register.go'), 'utf8'))?.[1];
}
