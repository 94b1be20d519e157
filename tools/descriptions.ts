// Takes the prose of the OpenAPI documents from the declarations of @kubernetes/client-node.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Descriptions, TypeDescriptions } from '../src/discovery/openapi/descriptions.ts';

/** For each type of options, an operation whose parameters are its fields. */
const OPTIONS_OPERATIONS = {
  GetOptions: 'listNamespacedPod',
  ListOptions: 'listNamespacedPod',
  CreateOptions: 'createNamespacedPod',
  UpdateOptions: 'replaceNamespacedPod',
  PatchOptions: 'patchNamespacedPod',
  DeleteOptions: 'deleteNamespacedPod',
  PodLogOptions: 'readNamespacedPodLog',
  PodAttachOptions: 'connectGetNamespacedPodAttach',
  PodExecOptions: 'connectGetNamespacedPodExec',
  PodPortForwardOptions: 'connectGetNamespacedPodPortforward',
  PodProxyOptions: 'connectGetNamespacedPodProxy',
  ServiceProxyOptions: 'connectGetNamespacedServiceProxy',
  NodeProxyOptions: 'connectGetNodeProxy',
};

const ENTITIES: Record<string, string> = {
  '&#39;': "'",
  '&#x3D;': '=',
  '&#x60;': '`',
  '&quot;': '"',
  '&lt;': '<',
  '&gt;': '>',
  '&amp;': '&',
};

/** The client's generator escapes text as for a string, then sometimes as for HTML, and breaks up comment marks. */
export function unescapeComment(comment: string): string {
  return comment
    .replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity)
    .replace(/\\(['"\\])/g, '$1')
    .replaceAll('*_/', '*/')
    .replaceAll('/_*', '/*');
}

/** The generator also turned each line break into a space. Those around paragraphs and lists can be told. */
export function restoreLineBreaks(text: string): string {
  return text.replace(/([.:]) {2}(?=[A-Z*-])/g, '$1\n\n').trim();
}

const prose = (comment: string): string => restoreLineBreaks(unescapeComment(comment));

/** `code` gives each property's name in JSON, which for a reserved word is not its name in the class. */
export function readModel(declaration: string, code: string): TypeDescriptions {
  const jsonNames = new Map(
    [...code.matchAll(/"name": "(.*)",\s+"baseName": "(.*)"/g)].map(([, name, json]) => [name, json]),
  );
  const fields: Record<string, string> = {};
  for (const [, comment = '', name = ''] of declaration.matchAll(/^ +\* (.*)\n +\*\/\n +'(.+?)'\??:/gm)) {
    fields[jsonNames.get(name) ?? name] = prose(comment);
  }
  const comment = /^\* (.*)\n\*\/\nexport declare class/m.exec(declaration)?.[1];
  return { description: comment && prose(comment), fields };
}

function readTypes(folder: string): Descriptions['types'] {
  const types: Descriptions['types'] = {};
  for (const file of readdirSync(folder).sort()) {
    // `V1Pod`, `CoreV1Event` or `VersionInfo`.
    const [, group, version, name] =
      /^([A-Z][a-z]+)??(V\d(?:(?:alpha|beta)\d)?|Version)([A-Z]\w*)\.d\.ts$/.exec(file) ?? [];
    if (!name) continue;
    const read = (extension: string) => readFileSync(join(folder, file.replace('.d.ts', extension)), 'utf8');
    const packageName = (group ? `${group}.${version}` : `${version}`).toLowerCase();
    types[`${packageName}.${name}`] = readModel(read('.d.ts'), read('.js'));
  }
  return types;
}

/** The lines of each operation's comment: its description, then its parameters. */
function readOperations(folder: string): Map<string, string[]> {
  const operations = new Map<string, string[]>();
  for (const file of readdirSync(folder).sort()) {
    if (!file.endsWith('Api.d.ts')) continue;
    const declaration = readFileSync(join(folder, file), 'utf8');
    for (const [, comment = '', name = ''] of declaration.matchAll(
      /\/\*\*\n((?: +\* .*\n)+) +\*\/\n +(\w+)\(.*RequestContext>;/g,
    )) {
      operations.set(
        name,
        comment.split('\n').map((line) => line.replace(/^ +\* /, '')),
      );
    }
  }
  return operations;
}

export function writeDescriptions(path: string): void {
  const generated = join(dirname(createRequire(import.meta.url).resolve('@kubernetes/client-node')), 'gen');
  const operations = readOperations(join(generated, 'apis'));

  function parametersOf(operation: string): Record<string, string> {
    const lines = operations.get(operation);
    if (!lines) throw new Error(`@kubernetes/client-node does not declare ${operation}`);
    const parameters = [...lines.join('\n').matchAll(/^@param _?(\w+) (.+)/gm)];
    return Object.fromEntries(parameters.map(([, name, comment = '']) => [name, prose(comment)]));
  }

  const descriptions: Descriptions = {
    types: readTypes(join(generated, 'models')),
    parameters: Object.fromEntries(
      Object.entries(OPTIONS_OPERATIONS).map(([kind, name]) => [kind, parametersOf(name)]),
    ),
    operations: Object.fromEntries([...operations].map(([name, [comment = '']]) => [name, prose(comment)])),
  };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(descriptions));
}
