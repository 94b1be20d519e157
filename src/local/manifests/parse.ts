// The objects in one file's text.
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { readDocument, splitDocuments } from './documents.ts';
import type { Manifest } from './manifest.ts';

/** What a server wrote into an object that was saved from it, and another would refuse. */
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

/** To apply the files beside it would lose its namespace, names and patches without a word. */
export const kustomizationError = (where: string): StartError =>
  new StartError(`${where} is a kustomization: name the folder of the one to build, or name the plain files`);

export function manifestsIn(value: Json | undefined, origin: string, inherited: JsonObject = {}): Manifest[] {
  const each = (items: Json[], type?: JsonObject): Manifest[] =>
    items.flatMap((item, index) => manifestsIn(item, `${origin}, item ${index + 1}`, type));
  if (value === null) return [];
  if (Array.isArray(value)) return each(value);
  if (!isObject(value)) throw new StartError(`${origin}: it is not a Kubernetes object`);

  const object = { ...inherited, ...value };
  function textOf(field: string, given: Json | undefined, isRequired: boolean): string {
    if (typeof given === 'string' && given) return given;
    if ((given ?? '') !== '') throw new StartError(`${origin}: ${field} must be a string, so put it in quotes`);
    if (isRequired) throw new StartError(`${origin}: ${field} is not set`);
    return '';
  }
  const kind = textOf('kind', object.kind, true);
  const { items } = object;
  if (kind.endsWith('List') && (Array.isArray(items) || items === null))
    return each(items ?? [], kind === 'List' ? {} : { apiVersion: object.apiVersion, kind: kind.slice(0, -4) });
  const apiVersion = textOf('apiVersion', object.apiVersion, true);
  if (apiVersion.startsWith('kustomize.config.k8s.io/')) throw kustomizationError(origin);
  const metadata = isObject(object.metadata) ? { ...object.metadata } : {};
  for (const field of SERVER_FIELDS) delete metadata[field];
  const name = textOf('metadata.name', metadata.name, !metadata.generateName);
  const namespace = textOf('metadata.namespace', metadata.namespace, false);
  return [{ origin, apiVersion, kind, name, namespace, metadata, object }];
}

/** Throws a StartError that names the file and the document. Those that are empty are not counted. */
export function parseManifests(file: string, text: string): Manifest[] {
  return splitDocuments(text).flatMap((document, index) => {
    const origin = `${file}, document ${index + 1}`;
    let value: Json;
    try {
      value = readDocument(document);
    } catch (error) {
      throw new StartError(`${origin}: ${messageOf(error)}`);
    }
    return manifestsIn(value, origin);
  });
}
