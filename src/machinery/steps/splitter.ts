import { type Json, type JsonObject, setOwn } from '../json/value.ts';
import { STEP_SIZE, type Steps } from './steps.ts';

declare const LARGE: unique symbol;
/** The mark is for TypeScript alone, which would otherwise take a value that is not large for a scalar. */
type Large = (JsonObject | Json[]) & { readonly [LARGE]: true };

/** A text counts as one more value for every 64 characters. */
const weightOf = (text: string): number => text.length >> 6;

/**
 * Tells a walk over JSON values where to go in steps. A generator for every field would slow every request, so a walk
 * takes only the large objects and lists apart, and gives each small part to its plain form:
 *
 *     function* walkInSteps(value, splitter) {
 *       if (splitter.isDue()) yield;
 *       if (!splitter.isLarge(value)) return walk(value);
 *       for (const key of splitter.keys(value)) yield* walkInSteps(value[key], splitter);
 *     }
 *
 * It remembers what it has seen, so those values must not change while it is in use.
 */
export class Splitter {
  /** With the keys of each object, since listing those of a large one takes as long as a pass over it. */
  private large: Map<object, readonly string[] | undefined> | undefined = undefined;
  private work = 0;

  /** False for UNSPLIT. A small write enters no generator that it can do without. */
  readonly splits: boolean;

  constructor(private readonly stepSize = STEP_SIZE) {
    this.splits = stepSize !== Infinity;
  }

  /** True for all that is too much for one step, and for a little that is not. A small value counts as work done. */
  isLarge(value: Json | undefined): value is Large {
    if (!this.splits) return false;
    this.work += typeof value === 'string' ? 1 + weightOf(value) : 1;
    if (typeof value !== 'object' || value === null) return false;
    if (this.large?.has(value)) return true;
    const left = this.count(value, this.stepSize);
    this.work += this.stepSize - left;
    return left < 0;
  }

  /** Whether a step's work has been done since this was last true. */
  isDue(): boolean {
    if (this.work < this.stepSize) return false;
    this.work = 0;
    return true;
  }

  keys(object: object): readonly string[] {
    return this.large?.get(object) ?? Object.keys(object);
  }

  /** Whether a list has items, or an object has values. */
  isFilled(value: Json | undefined): boolean {
    if (typeof value !== 'object' || value === null) return false;
    return Array.isArray(value) ? value.length > 0 : this.keys(value).some((key) => value[key] !== undefined);
  }

  /** `{ ...object }`. */
  *copy(object: JsonObject): Steps<JsonObject> {
    if (!this.isLarge(object)) return { ...object };
    const copy: JsonObject = {};
    for (const key of this.keys(object)) {
      this.work++;
      if (this.isDue()) yield;
      setOwn(copy, key, object[key]);
    }
    return copy;
  }

  /** What is left of `allowed` after the values in `container`. It stops below 0. */
  private count(container: JsonObject | Json[], allowed: number): number {
    if (this.large?.has(container)) return -1;
    const keys = Array.isArray(container) ? undefined : Object.keys(container);
    const { length } = keys ?? (container as Json[]);
    let left = allowed - length;
    for (let index = 0; index < length && left >= 0; index++) {
      const item = keys ? (container as JsonObject)[keys[index] as string] : (container as Json[])[index];
      if (typeof item === 'string') left -= weightOf(item);
      else if (typeof item === 'object' && item !== null) left = this.count(item, left);
    }
    if (left < 0) this.large = (this.large ?? new Map()).set(container, keys);
    return left;
  }
}

/** For what is known to be small: it looks at nothing. */
export const UNSPLIT: Splitter = new Splitter(Infinity);
