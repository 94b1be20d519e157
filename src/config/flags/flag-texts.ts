import { SERVER_FLAGS } from './server-flags.ts';

function textOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(textOf).join()}]`;
  if (value instanceof Map) return [...value].map((pair) => pair.join('=')).join();
  return typeof value === 'object'
    ? Object.values(value ?? {})
        .map(textOf)
        .join(':')
    : String(value ?? '');
}

/** The value of each flag that has one, in the order of their names. */
export const flagTexts = (values: Readonly<Record<string, unknown>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(SERVER_FLAGS)
      .filter(([name]) => values[name] !== undefined)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { type }]) => [
        name,
        type === 'duration' ? `${Number(values[name]) / 1000}s` : textOf(values[name]),
      ]),
  );
