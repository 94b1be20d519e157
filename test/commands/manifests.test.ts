import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { start } from '../../src/index.ts';
import { run, up } from '../support/command.ts';
import { kit, MAPS, WIDGETS, widgetDefinition } from '../support/kit.ts';
import { scratchFolder } from '../support/server.ts';

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, '\t'));
  }
  return folder;
}

const mapText = (name, rest = '') => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;
const object = (apiVersion, kind, metadata, rest = {}) => ({ apiVersion, kind, metadata, ...rest });

test('objects are applied in an order that works, whatever theirs is', async () => {
  const webhooks = [
    {
      name: 'absent.example.com',
      clientConfig: { service: { namespace: 'shop', name: 'absent' } },
      rules: [{ apiGroups: ['example.com'], apiVersions: ['*'], resources: ['*'], operations: ['*'] }],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    },
  ];
  const spec = { containers: [{ name: 'main', image: 'main' }], priorityClassName: 'high' };
  const items = [
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', { name: 'absent' }, { webhooks }),
    object('v1', 'ResourceQuota', { name: 'quota', namespace: 'shop' }, { spec: { hard: { pods: '0' } } }),
    object('example.com/v1', 'Widget', { name: 'a' }),
    object('example.com/v1', 'Widget', { generateName: 'b-' }),
    object('v1', 'Pod', { name: 'a', namespace: 'shop' }, { spec }),
    object('scheduling.k8s.io/v1', 'PriorityClass', { name: 'high', namespace: 'ignored' }, { value: 7 }),
    object('v1', 'Namespace', { name: 'shop' }),
  ];
  const folder = folderOf({ 'a.json': { apiVersion: 'v1', kind: 'List', items }, 'z/crd.yml': widgetDefinition() });
  const { api } = await kit({ manifests: [pathToFileURL(folder)] });
  expect((await api.must.get(WIDGETS)).items).toHaveLength(2);
  expect((await api.must.get('/api/v1/namespaces/shop/pods/a')).spec.priority).toBe(7);
});

test('files are read as people save them', async () => {
  const block = 'data:\n  text: |\n    one\n    --- two\n';
  const saved = { name: 'saved', uid: 'old', resourceVersion: '9', managedFields: [{ manager: 'old' }] };
  const folder = folderOf({
    'windows.YAML':
      `\ufeff---\n# nothing\n---\n${mapText('a', block)}--- # next\n\ufeff${mapText('b')}---\n`.replaceAll(
        '\n',
        '\r\n',
      ),
    'markers.yaml': `%YAML 1.1\n---\n${mapText('c')}...\n${mapText('d')}---\nnull\n`,
    'typed.json': `\ufeff${JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: saved }] })}`,
    'old-mac.yaml': `${mapText('e')}---\n${mapText('f')}`.replaceAll('\n', '\r'),
    'empty.yaml': '',
    'README.md': 'words',
  });
  symlinkSync(folder, join(folder, 'loop'));
  const { api } = await kit({ manifests: [folder, join(folder, 'markers.yaml')] });
  const { items } = await api.must.get(MAPS);
  expect(items.map(({ metadata }) => metadata.name)).toEqual([...'abcdef', 'kube-root-ca.crt', 'saved']);
  expect(items[0].data.text).toBe('one\n--- two\n');
});

test('files are read as kubectl reads them', async () => {
  const json = (name, text) => JSON.stringify({ ...object('v1', 'ConfigMap', { name }), data: { text } });
  const folder = folderOf({
    'flow.yaml': mapText('a', 'data: {\n  text: "one\ntwo"\n}'),
    'merge.yaml': mapText('b', '  labels: &base {text: old}\ndata:\n  <<: *base\n  text: new'),
    'twice.yaml': mapText('c', 'data:\n  text: same\n  text: same'),
    'stream.json': `${json('d', '}"')}${json('e', 'a/b').replace('/', '\\/')}\n---#\n${mapText('f', 'data: {text: yaml}')}`,
    'unended.yaml': mapText('g', 'data:\n  text: |\n    last').trimEnd(),
  });
  writeFileSync(join(folder, 'wide.yaml'), `\ufeff${mapText('h', 'data: {text: é}')}`, 'utf16le');
  const { api } = await kit({ manifests: [folder] });
  const texts = (await api.must.get(MAPS)).items.flatMap(({ data }) => data.text ?? []);
  expect(texts).toEqual(['one two', 'new', 'same', '}"', 'a/b', 'yaml', 'last\n', 'é']);
});

/** Runs `work` with a PATH that has only these shell scripts. */
async function withPrograms(scripts, work) {
  const folder = folderOf(
    Object.fromEntries(Object.entries(scripts).map(([name, line]) => [name, `#!/bin/sh\n${line}\n`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  vi.stubEnv('PATH', folder);
  await work().finally(vi.unstubAllEnvs);
}

test.each([
  ['kustomization.yaml', '', 'kustomize', 'build'],
  ['Kustomization', 'Kustomization', 'kubectl', 'kustomize'],
  ['default/kustomization.yml', '', 'kubectl', 'kustomize'],
])('a folder with %s, named as "./%s", is built by %s %s', async (file, named, program, command) => {
  const folder = folderOf({ [file]: 'resources: [a.yaml]', 'a.yaml': mapText('a') });
  const script = `echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: built}, data: {by: '$1 $2'}}"`;
  await withPrograms({ [program]: script }, async () => {
    const { api } = await kit({ manifests: [join(folder, named)] });
    expect((await api.must.get(`${MAPS}/built`)).data.by).toBe(`${command} ${dirname(join(folder, file))}`);
    expect((await api.get(`${MAPS}/a`)).status).toBe(404);
  });
});

test.each([
  ['kustomization.yaml', {}, 'there is neither kustomize nor kubectl on the PATH'],
  ['kustomization.yaml', { kubectl: 'echo no such base >&2; exit 1' }, /kubectl cannot build .*: no such base$/],
  ['overlays/prod/kustomization.yaml', {}, 'prod/kustomization.yaml is a kustomization: name the folder'],
])('a folder with %s and the programs %j is refused', (file, programs, message) =>
  withPrograms(programs, () => expect(start({ manifests: [folderOf({ [file]: '' })] })).rejects.toThrow(message)),
);

test.each([
  ['apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization', /document 2 is a kustomization/],
  ['  apiVersion: v1\n  kind: ConfigMap\ndata: {}', /document 2: line 8: the document has ended/],
  ['a: [', /bad\.yaml, document 2: yaml: line [67]/],
  ['words', /document 2: it is not a Kubernetes object/],
  ['apiVersion: v1\nmetadata: {name: b}', /document 2: kind is not set/],
  [mapText('7'), /document 2: metadata.name must be a string/],
  [mapText('b', 'kind: Secret'), /document 2: line 10: key "kind" already set/],
  [mapText('b', 'dta: {}'), /document 2 \(ConfigMap "b"\): .*dta/],
  [mapText('B!'), /document 2 \(ConfigMap "B!"\): .*is invalid/],
  [mapText('b', '  namespace: absent'), /document 2 .*namespaces "absent" not found/],
  [mapText('a', 'data: {b: c}'), /document 2 .*also in .*bad\.yaml, document 1/],
  [
    '{apiVersion: v1, kind: List, items: [{apiVersion: x/v1, kind: Yak, metadata: {name: z}}]}',
    /document 2, item 1 .*no such kind/,
  ],
])('the error for %j names the file and the document', async (text, message) => {
  const manifests = [folderOf({ 'bad.yaml': `${mapText('a')}---\n${text}` })];
  await expect(start({ manifests })).rejects.toThrow(message);
});

test('a missing path, an empty folder and a definition that cannot be established are errors', async () => {
  await expect(start({ manifests: [join(scratchFolder(), 'absent')] })).rejects.toThrow(/cannot read .*absent/);
  await expect(start({ manifests: [scratchFolder()] })).rejects.toThrow('has no .yaml');
  const rival = widgetDefinition();
  rival.metadata.name = 'rivals.example.com';
  rival.spec.names.plural = 'rivals';
  const manifests = [folderOf({ 'a.json': widgetDefinition(), 'b.json': rival })];
  await expect(start({ manifests })).rejects.toThrow(/b\.json.*not established.*already in use/);
});

test('keelson up applies at every start, and keeps house unless told not to', async () => {
  const dir = scratchFolder();
  const folder = folderOf({ 'a.yaml': mapText('a', 'data: {old: one}'), 'crd.json': widgetDefinition() });
  const first = await up(dir, '--port=0', '--housekeeping=false', '--apply', folder);
  expect((await first.get(WIDGETS)).status).toBe(200);
  expect((await first.get(`${MAPS}/kube-root-ca.crt`)).status).toBe(404);
  await first.stop('SIGTERM');

  writeFileSync(join(folder, 'a.yaml'), mapText('a', 'data: {new: two}'));
  const second = await up(dir, '--port=0', '--apply', folder);
  expect((await second.must.get(`${MAPS}/a`)).data).toEqual({ new: 'two' });
  expect((await second.get(`${MAPS}/kube-root-ca.crt`)).status).toBe(200);

  const failed = run('up', '--dir', scratchFolder(), '--port=0', '--apply', folderOf({ 'a.yaml': mapText('A!') }));
  expect(failed).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^keelson: .*a\.yaml, document 1.*\n$/),
  });
});
