import type { JsonObject } from '../json/value.ts';
import type { Shape } from './shape.ts';

/** One apiVersion of a resource, as seen from the version of the request. */
export interface Version {
  readonly shape: Shape;
  convert(object: JsonObject): JsonObject;
  convertBack(object: JsonObject): JsonObject;
}

/** Gives undefined for a version that is gone. */
export type VersionFinder = (apiVersion: string) => Version | undefined;
