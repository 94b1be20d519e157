// The vocabulary of Table columns.

import type { Int64 } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { Feature } from '../releases/features.ts';
import type { Column } from './definition.ts';

const [SECOND, MINUTE, HOUR, DAY] = [1, 60, 3600, 86400];
const YEAR = 365 * DAY;

/** Below each limit, a span is written in these units. */
const SPANS: readonly [limit: number, ...units: [seconds: number, suffix: string][]][] = [
  [2 * MINUTE, [SECOND, 's']],
  [10 * MINUTE, [MINUTE, 'm'], [SECOND, 's']],
  [3 * HOUR, [MINUTE, 'm']],
  [8 * HOUR, [HOUR, 'h'], [MINUTE, 'm']],
  [2 * DAY, [HOUR, 'h']],
  [8 * DAY, [DAY, 'd'], [HOUR, 'h']],
  [2 * YEAR, [DAY, 'd']],
  [8 * YEAR, [YEAR, 'y'], [DAY, 'd']],
  [Infinity, [YEAR, 'y']],
];

/** A span of time as kubectl shows it, such as `5m30s`. */
export function humanDuration(milliseconds: number): string {
  let rest = Math.trunc(milliseconds / 1000);
  if (rest <= 0) return rest < -1 ? '<invalid>' : '0s';
  const [, ...units] = SPANS.find(([limit]) => rest < limit) ?? [0];
  let text = '';
  for (const [seconds, suffix] of units) {
    if (rest >= seconds) text += `${Math.floor(rest / seconds)}${suffix}`;
    rest %= seconds;
  }
  return text;
}

export const ageOf = (time: string | null | undefined): string =>
  time ? humanDuration(Date.now() - Date.parse(time)) : '<unknown>';

export const textColumn = <T>(
  name: string,
  cell: (object: T) => string | null | undefined,
  description = '',
): Column<T> => ({
  name,
  type: 'string',
  description,
  cell: (object) => cell(object) ?? '',
});

/** Some built-in kinds declare a column of numbers as `string`, and clients see that. */
export const countColumn = <T>(
  name: string,
  cell: (object: T) => Int64 | null | undefined,
  type: Column<T>['type'] = 'integer',
): Column<T> => ({
  name,
  type,
  description: '',
  cell: (object) => cell(object) ?? 0,
});

/** Shown only by `-o wide`. */
export const wide = <T>(column: Column<T>): Column<T> => ({ ...column, priority: 1 });

export const nameColumn: Column<KubeObject> = {
  ...textColumn('Name', ({ metadata }: KubeObject) => metadata.name, 'The name of the object.'),
  format: 'name',
};

export const ageColumn: Column<KubeObject> = textColumn(
  'Age',
  ({ metadata }) => ageOf(metadata.creationTimestamp),
  'How long ago the object was created.',
);

export const createdAtColumn: Column<KubeObject> = {
  ...textColumn('Created At', ({ metadata }: KubeObject) => metadata.creationTimestamp, 'When the object was created.'),
  type: 'date',
};

export const withFeature = <T>(feature: Feature, column: Column<T>): Column<T> => ({ ...column, feature });
