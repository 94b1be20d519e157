import { NotYet } from '../errors/not-yet.ts';
import { messageOf, unclassified } from '../errors/status-error.ts';
import type { JsonObject } from '../json/value.ts';
import type { StructSchema } from '../schema/schema.ts';
import type { Steps } from '../steps/steps.ts';
import { typeProblems } from './check-types.ts';
import type { Shape, Shapes } from './shape.ts';

/** Another apiVersion of a resource. Its conversions neither prune nor default, and leave their input as it is. */
export interface OtherVersion {
  schema: StructSchema;
  /** From the version of the request. */
  convert(object: JsonObject): JsonObject;
  convertBack(object: JsonObject): JsonObject;
}

/** An object, and the version that it is in. */
export interface Versioned {
  readonly object: JsonObject;
  readonly apiVersion: string;
  readonly shape: Shape;
}

/** The versions of a resource, as seen from the version of the request. */
export class Versions {
  constructor(
    private readonly apiVersion: string,
    private readonly shape: Shape,
    private readonly shapes: Shapes,
    private readonly find: ((apiVersion: string) => OtherVersion | undefined) | undefined,
  ) {}

  /** Takes an object in the version of the request. */
  own(object: JsonObject): Versioned {
    return { object, apiVersion: this.apiVersion, shape: this.shape };
  }

  isGone(apiVersion: string): boolean {
    return apiVersion !== this.apiVersion && !this.find?.(apiVersion);
  }

  /**
   * Throws if the result does not fit the schema of `apiVersion`. To drop what does not fit would hide it from the
   * comparison, and a write would then lose it.
   */
  convert(from: Versioned, apiVersion: string): Versioned {
    if (from.apiVersion === apiVersion) return from;
    const own = this.other(from.apiVersion)?.convertBack(from.object) ?? from.object;
    const other = this.other(apiVersion);
    const object = other ? other.convert(own) : own;
    const shape = other ? this.shapes.of(other.schema) : this.shape;
    const problems = typeProblems(object, shape, 'refused');
    if (problems) throw unclassified(problems);
    return { object, apiVersion, shape };
  }

  private other(apiVersion: string): OtherVersion | undefined {
    return apiVersion === this.apiVersion ? undefined : this.find?.(apiVersion);
  }
}

/** Runs a step of an apply, and says in its error which step that was. */
export function step<T>(failure: string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    throw explained(failure, error);
  }
}

export function* longStep<T>(failure: string, steps: Steps<T>): Steps<T> {
  try {
    return yield* steps;
  } catch (error) {
    throw explained(failure, error);
  }
}

const explained = (failure: string, error: unknown): unknown =>
  error instanceof NotYet ? error : unclassified(`${failure}: ${messageOf(error)}`);
