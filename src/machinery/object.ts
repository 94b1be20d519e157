import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { JsonObject } from './json/value.ts';

/** What every object of every kind has. */
export type KubeObject = { apiVersion?: string; kind?: string; metadata: ObjectMeta };

/** For the code that walks a Schema and knows no kind. */
export const asJson = (object: object): JsonObject => object as JsonObject;

export const asObject = <T extends KubeObject = KubeObject>(json: JsonObject): T => json as unknown as T;

/** `apps/v1` is the group `apps`, and `v1` the group with no name. */
export const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));

export const versionOf = (apiVersion: string): string => apiVersion.slice(apiVersion.indexOf('/') + 1);

export const joinApiVersion = (group: string, version: string): string => (group ? `${group}/${version}` : version);

/** The result of a step that is usually done at once, so that the usual request waits for no promise. */
export type Eventually<T> = T | Promise<T>;
