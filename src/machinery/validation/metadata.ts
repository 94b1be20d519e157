import type { ManagedFieldsEntry, ObjectMeta, OwnerReference } from '#catalog/types/meta.v1.ts';
import { quote } from '../errors/status-error.ts';
import { versionOf } from '../object.ts';
import { type Check, Verbatim } from './check.ts';
import { dnsLabel, type Format, pathSegment, qualifiedName } from './formats.ts';
import { checkAnnotations, checkLabels } from './labels.ts';

export const ORPHAN = 'orphan';
export const FOREGROUND_DELETION = 'foregroundDeletion';
export const MAX_MANAGER_BYTES = 128;

/** Checks a name, or with `isPrefix`, a `generateName`. Every Format is one. */
export type NameRule = (name: string, isPrefix?: boolean) => readonly string[];

/** A prefix may be dots, which its suffix will make a proper name. */
export const anyName: NameRule = (name, isPrefix) => pathSegment(isPrefix ? `${name}x` : name);

/** A prefix may end in a dash. Kubernetes checks it with its last two characters replaced by a letter. */
export const nameLike =
  (format: Format): NameRule =>
  (name, isPrefix) =>
    format(isPrefix && name.length > 1 && name.endsWith('-') ? `${name.slice(0, -2)}a` : name);

/** A server's features, as far as they bear on the checks of metadata and conditions. */
export interface MetadataFeatures {
  has(feature: 'DeclarativeMetadata'): boolean;
}

export function checkMetadata(
  metadata: ObjectMeta,
  check: Check,
  namespaced: boolean,
  nameRule: NameRule,
  features?: MetadataFeatures,
): void {
  const { name, generateName, namespace, finalizers } = metadata;
  if (generateName) check.at('generateName').matches(generateName, (prefix) => nameRule(prefix, true));
  if (name) check.at('name').matches(name, nameRule);
  else check.at('name').required('name or generateName is required');

  if (namespace && namespaced) check.at('namespace').matches(namespace, dnsLabel);
  else if (namespace) check.at('namespace').forbidden('not allowed on this type');
  else if (namespaced) check.at('namespace').required();

  check.at('generation').nonNegative(metadata.generation);
  checkWritableParts(metadata, check, features, () => {
    for (const finalizer of finalizers ?? []) check.at('finalizers').matches(finalizer, qualifiedName);
    if (finalizers?.includes(ORPHAN) && finalizers.includes(FOREGROUND_DELETION)) {
      check.at('finalizers').invalid(finalizers, `finalizer ${ORPHAN} and ${FOREGROUND_DELETION} cannot be both set`);
    }
  });
}

export function checkMetadataChange(
  metadata: ObjectMeta,
  old: ObjectMeta,
  check: Check,
  features?: MetadataFeatures,
): void {
  if (old.deletionTimestamp) {
    const had = new Set(old.finalizers);
    const added = [...new Set(metadata.finalizers)].filter((finalizer) => !had.has(finalizer)).sort();
    const shown = `[]string{${added.map(quote).join(', ')}}`;
    if (added.length > 0)
      check
        .at('finalizers')
        .forbidden(`no new finalizers can be added if the object is being deleted, found new finalizers ${shown}`);
  }
  if (!metadata.resourceVersion) check.at('resourceVersion').invalid('', 'must be specified for an update');
  const generation = metadata.generation ?? 0;
  if (features?.has('DeclarativeMetadata')) check.at('generation').nonNegative(generation);
  if (generation < (old.generation ?? 0)) check.at('generation').invalid(generation, 'must not be decremented');
  for (const field of ['name', 'namespace', 'uid'] as const)
    check.at(field).immutable(metadata[field] ?? '', old[field] ?? '');
  for (const field of ['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'] as const) {
    check.at(field).immutable(metadata[field], old[field]);
  }
  checkWritableParts(metadata, check, features);
}

function checkWritableParts(
  metadata: ObjectMeta,
  check: Check,
  features: MetadataFeatures | undefined,
  checkFinalizers?: () => void,
): void {
  const isDeclarative = features?.has('DeclarativeMetadata') ?? false;
  checkLabels(metadata.labels, check.at('labels'));
  checkAnnotations(metadata.annotations, check.at('annotations'));
  if (metadata.ownerReferences) checkOwners(metadata.ownerReferences, check.at('ownerReferences'), isDeclarative);
  checkFinalizers?.();
  check
    .at('managedFields')
    .each(metadata.managedFields, (entry, at) => checkManagedFieldsEntry(entry, at, isDeclarative));
}

/** Most built-in kinds also want a finalizer to have a domain, unless it is one of Kubernetes' own. */
export function checkFinalizerDomain(finalizer: string, check: Check): void {
  const known = finalizer.includes('/') || ['kubernetes', ORPHAN, FOREGROUND_DELETION].includes(finalizer);
  check.holds(known, finalizer, 'name is neither a standard finalizer name nor is it fully qualified');
}

const inDeclaredOrder = ({
  apiVersion,
  kind,
  name,
  uid,
  controller,
  blockOwnerDeletion,
}: OwnerReference): OwnerReference => ({
  apiVersion,
  kind,
  name,
  uid,
  controller,
  blockOwnerDeletion,
});

function checkOwner(owner: OwnerReference, check: Check, isDeclarative: boolean): void {
  const { apiVersion } = owner;
  const hasVersion = apiVersion.split('/').length <= 2 && versionOf(apiVersion) !== '';
  const rule = isDeclarative ? 'must be <group>/<version> or <version>' : 'version must not be empty';
  if (!isDeclarative || check.at('apiVersion').present(apiVersion, 'must not be empty'))
    check.at('apiVersion').holds(hasVersion, apiVersion, rule);
  for (const field of ['kind', 'name', 'uid'] as const) {
    if (isDeclarative) check.at(field).present(owner[field], 'must not be empty');
    else check.at(field).holds(Boolean(owner[field]), '', 'must not be empty');
  }
  if (owner.kind === 'Event' && /^\/?v1$/.test(apiVersion)) {
    check.invalid(
      new Verbatim(JSON.stringify(inDeclaredOrder(owner))),
      '/v1, Kind=Event is disallowed from being an owner',
    );
  }
}

function checkOwners(owners: OwnerReference[], check: Check, isDeclarative: boolean): void {
  let controller: string | undefined;
  let shown: Verbatim | undefined;
  for (const [index, owner] of owners.entries()) {
    checkOwner(owner, isDeclarative ? check.item(index) : check, isDeclarative);
    if (!owner.controller) continue;
    const name = `${owner.kind}/${owner.name}`;
    // The message holds the whole list, so a long list is reported only once.
    if (controller !== undefined && (!shown || owners.length <= 10)) {
      shown ??= new Verbatim(JSON.stringify(owners.map(inDeclaredOrder)));
      check.invalid(
        shown,
        `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`,
      );
    }
    controller ??= name;
  }
}

/** What Go's `unicode.IsPrint` refuses. */
export const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/u;

export function checkManagerName(manager: string, check: Check): void {
  if (!check.maxBytes(manager, MAX_MANAGER_BYTES) || !UNPRINTABLE.test(manager)) return;
  for (const { 0: character, index } of manager.matchAll(new RegExp(UNPRINTABLE, 'gu'))) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    check.invalid(manager, `invalid character U+${code} (at position ${Buffer.byteLength(manager.slice(0, index))})`);
  }
}

function checkManagedFieldsEntry(
  { operation = '', fieldsType, manager = '', subresource }: ManagedFieldsEntry,
  check: Check,
  isDeclarative: boolean,
): void {
  const [at, operations] = [check.at('operation'), ['Apply', 'Update']];
  if (!isDeclarative) at.holds(operations.includes(operation), operation, 'must be `Apply` or `Update`');
  else if (at.present(operation, 'must not be empty')) at.oneOf(operation, operations);
  if (fieldsType && fieldsType !== 'FieldsV1') check.at('fieldsType').invalid(fieldsType, 'must be `FieldsV1`');
  checkManagerName(manager, check.at('manager'));
  check.at('subresource').maxBytes(subresource, 256);
}
