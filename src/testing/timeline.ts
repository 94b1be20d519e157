import type { RecordedRequest } from './api.ts';

/** A client chooses names, and a message can quote them. Neither may break a line or steer a terminal. */
const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '?'),
  );

function cellsOf(request: RecordedRequest, start: number): string[] {
  const { time, user, verb, patchType, dryRun, group, resource, namespace, name, path, status, error } = request;
  const notes = [patchType, dryRun && 'dry run'].filter(Boolean).join(', ');
  const object = [namespace, name].filter(Boolean).join('/');
  return [
    `+${((Date.parse(time) - start) / 1000).toFixed(3)}s`,
    user,
    notes ? `${verb} (${notes})` : verb,
    resource ? `${group ? resource.replace(/\/|$/, (end) => `.${group}${end}`) : resource} ${object}` : path,
    `${status || 'no answer'} ${error}`,
  ].map(printable);
}

/** A line for each request, in columns, with times from the first. */
export function timelineOf(requests: readonly RecordedRequest[], forgotten: number): string {
  const start = Date.parse(requests[0]?.time ?? '');
  const rows = requests.map((request) => cellsOf(request, start));
  const widths = [0, 1, 2, 3].map((column) =>
    Math.min(
      rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
      60,
    ),
  );
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return [...(forgotten > 0 ? [`(${forgotten} earlier requests are no longer kept)`] : []), ...lines]
    .map((line) => `${line}\n`)
    .join('');
}
