// The tables under /debug/api_priority_and_fairness, with those of upstream's columns that mean something here.
import { quote } from '../machinery/errors/status-error.ts';
import type { PriorityLevel } from './priority-level.ts';

type Row = (string | number | boolean)[];

const DUMPS = new Map<string, { columns: Row; rows(level: PriorityLevel): Row[] }>(
  Object.entries({
    dump_priority_levels: {
      columns: ['ActiveQueues', 'IsIdle', 'IsQuiescing', 'WaitingRequests', 'ExecutingRequests'],
      rows: ({ queues, waiting, executing }) => [[queues.size, waiting + executing === 0, false, waiting, executing]],
    },
    dump_queues: {
      columns: ['Index', 'PendingRequests', 'ExecutingRequests'],
      rows: ({ queues }) =>
        [...queues.values()].map(({ index, waiting, executing }) => [index, waiting.size, executing]),
    },
    dump_requests: {
      // The misspelling is upstream's.
      columns: ['FlowSchemaName', 'QueueIndex', 'RequestIndexInQueue', 'FlowDistingsher', 'InitialSeats'],
      rows: ({ queues }) =>
        [...queues.values()].flatMap(({ index, waiting }) =>
          [...waiting].map(({ flow, seats }, place) => {
            const slash = flow.indexOf('/');
            return [flow.slice(0, slash), index, place, flow.slice(slash + 1), seats];
          }),
        ),
    },
  }),
);

/** `undefined` if there is no dump of that name. */
export function dump(name: string, levels: readonly PriorityLevel[]): string | undefined {
  const found = DUMPS.get(name);
  if (!found) return undefined;
  const rows = levels.flatMap((level) => found.rows(level).map((row) => [level.name, ...row]));
  return [['PriorityLevelName', ...found.columns], ...rows]
    .map((row) => `${row.map((cell) => quote(String(cell)).slice(1, -1)).join(', ')}\n`)
    .join('');
}
