/** A misspelt key would otherwise match everything or do nothing, and let a test pass for the wrong reason. */
export function requireKnownKeys<T extends object>(what: string, given: T, known: readonly (keyof T)[]): void {
  const unknown = Object.keys(given).find((key) => !known.includes(key as keyof T));
  if (unknown !== undefined)
    throw new TypeError(`${what} cannot have ${JSON.stringify(unknown)}, only ${known.join(', ')}`);
}
