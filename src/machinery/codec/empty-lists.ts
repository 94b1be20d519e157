// A decoded object lacks a list or map that was given empty. Go tells the two apart, and a few defaults depend on that.

const markOf = (field: string): symbol => Symbol.for(`keelson.emptyList.${field}`);

/** The mark is not enumerable, so copies and encodings do not have it. */
export function noteEmptyList(object: object, field: string): void {
  Object.defineProperty(object, markOf(field), { value: true });
}

/** Whether the JSON that this very object was decoded from had `[]` or `{}` in the field. */
export const hadEmptyList = <T extends object>(object: T, field: keyof T & string): boolean => markOf(field) in object;
