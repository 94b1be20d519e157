// The folders that `staticManifestsDir` names. Import this on demand: it loads YAML.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MutatingWebhook, ParamKind, ParamRef } from '#catalog/types/admissionregistration.v1.ts';
import { REGISTRATION } from '../../admission/configured/parts.ts';
import { staticObjects } from '../../admission/configured/static-objects.ts';
import { STATIC_SUFFIX } from '../../contracts/admission.ts';
import { serverUser } from '../../contracts/user.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { compareText } from '../../machinery/text-order.ts';
import { yamlText } from '../../machinery/yaml/text.ts';
import { OwnContext } from '../../registry/own-context.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import { findTarget, type Target } from '../../registry/target.ts';
import { Attempt, type Registry } from '../../registry/verbs/request.ts';
import { validate } from '../../registry/verbs/validate.ts';
import { unusable } from '../read-source.ts';
import type { Reloader } from '../reloader.ts';
import { parseConfiguration } from './parse.ts';

/** What each plugin's folder holds. */
const MANIFEST_RESOURCES: ReadonlyMap<string, readonly string[]> = new Map([
  ['MutatingAdmissionWebhook', ['mutatingwebhookconfigurations']],
  ['ValidatingAdmissionWebhook', ['validatingwebhookconfigurations']],
  ['MutatingAdmissionPolicy', ['mutatingadmissionpolicies', 'mutatingadmissionpolicybindings']],
  ['ValidatingAdmissionPolicy', ['validatingadmissionpolicies', 'validatingadmissionpolicybindings']],
]);

interface Manifest extends KubeObject {
  webhooks?: MutatingWebhook[];
  spec?: { policyName?: string; paramKind?: ParamKind; paramRef?: ParamRef };
}

/** The items of a typed list need not say what they are. */
function itemsOf(value: Json): Json[] {
  if (!isObject(value) || typeof value.kind !== 'string' || !value.kind.endsWith('List')) return [value];
  const type = value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.slice(0, -4) };
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw new Error('items: must be a list');
  return items.flatMap((item) => itemsOf(isObject(item) ? { ...type, ...item } : item));
}

const documentsIn = (path: string): Json[] =>
  yamlText(readFileSync(path))
    .split(/^---[ \t]*(?:#.*)?$/m)
    .map((text) => parseConfiguration(text))
    .flatMap((value) => (value === null ? [] : itemsOf(value)));

/** They are in force before anything is stored, so they can refer to nothing that is. */
function checkStatic({ metadata: { name = '' }, webhooks = [], spec = {} }: Manifest): void {
  if (!name.endsWith(STATIC_SUFFIX)) throw new Error(`${quote(name)} must have a name ending with "${STATIC_SUFFIX}"`);
  const refuse = (field: string): never => {
    throw new Error(`${quote(name)}: ${field} is not supported for static manifests`);
  };
  if (webhooks.some(({ clientConfig }) => clientConfig.service)) refuse('clientConfig.service');
  if (spec.paramKind) refuse('spec.paramKind');
  if (spec.paramRef) refuse('spec.paramRef');
}

async function decode(registry: Registry, target: Target, value: Json): Promise<Manifest> {
  const unknown: string[] = [];
  const object = target.decode(value, registry.env.features, unknown);
  if (unknown.length > 0) throw new Error(`strict decoding error: ${unknown.join(', ')}`);
  checkStatic(object);
  const request = { target, name: '', namespace: '', user: serverUser, dryRun: true, fieldManager: '', options: {} };
  const attempt = new Attempt(registry, { ...request, context: new OwnContext(), warn() {} }, 'create');
  // The suffix is kept from objects of the API, whose other rules hold here too.
  const name = object.metadata.name?.slice(0, -STATIC_SUFFIX.length);
  await validate(attempt, { ...object, metadata: { ...object.metadata, name } }, undefined);
  return object;
}

/** Resolves to the objects of each of `targets`, in the order of their names. */
async function readFolder(registry: Registry, targets: readonly Target[], folder: string): Promise<Manifest[][]> {
  const found = new Map(targets.map((target) => [target, new Map<string | undefined, Manifest>()]));
  async function add(value: Json): Promise<void> {
    const target = targets.find(
      ({ kind }) => isObject(value) && value.kind === kind && value.apiVersion === REGISTRATION,
    );
    if (!target)
      throw new Error(`each object must be a ${targets.map(({ kind }) => kind).join(' or ')} of ${REGISTRATION}`);
    const object = await decode(registry, target, value);
    const { name = '' } = object.metadata;
    if (found.get(target)?.has(name)) throw new Error(`duplicate name ${quote(name)}`);
    found.get(target)?.set(name, object);
  }
  for (const file of readdirSync(folder, { withFileTypes: true })) {
    if (file.isDirectory() || !/\.(?:ya?ml|json)$/i.test(file.name)) continue;
    try {
      for (const value of documentsIn(join(folder, file.name))) await add(value);
    } catch (error) {
      throw new Error(`${file.name}: ${messageOf(error)}`);
    }
  }
  const [policies, bindings] = found.values();
  for (const [name = '', { spec: { policyName = '' } = {} }] of bindings ?? [])
    if (!policies?.has(policyName))
      throw new Error(`binding ${quote(name)} references policy ${quote(policyName)}, which is not in the folder`);
  return [...found.values()].map((byName) =>
    [...byName.values()].sort((a, b) => compareText(a.metadata.name ?? '', b.metadata.name ?? '')),
  );
}

/** Reads each folder now, and whenever it has changed. A folder is taken whole or not at all. */
export async function keepManifests(registry: Registry, resources: ResourceTable, reloader: Reloader): Promise<void> {
  const objects = registry.env.once(staticObjects);
  for (const [plugin, path] of objects.folders) {
    const what = `the manifests of ${plugin}`;
    const targets = (MANIFEST_RESOURCES.get(plugin) ?? []).flatMap(
      (name) => findTarget(resources.findInAnyForm(REGISTRATION, name)) ?? [],
    );
    async function load(): Promise<void> {
      const lists = await readFolder(registry, targets, path).catch((error: unknown) => {
        throw unusable({ path }, what, messageOf(error));
      });
      for (const [index, { resource }] of targets.entries()) objects.replace(resource.info.name, lists[index] ?? []);
    }
    let loading: Promise<void> | undefined;
    reloader.keep(what, [{ path }], () => (loading = load()));
    await loading;
  }
}
