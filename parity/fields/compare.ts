// Sends the same writes to both servers, and compares the answers.
import { type Options, ParityError } from '../support/options.ts';
import type { Servers } from '../support/servers.ts';
import { loadCatalog } from './catalog.ts';
import { planCases } from './plan.ts';
import { differences, notes, summary, table, tally } from './report.ts';
import { run } from './run.ts';
import { openServer } from './server.ts';

function select(resources, only?: string) {
  if (only === undefined) return resources;
  const names = only.split(',');
  const isCalled = (resource, name) => name === resource.id || name === resource.plural;
  const unknown = names.filter((name) => !resources.some((resource) => isCalled(resource, name)));
  if (unknown.length) throw new ParityError(`unknown, or not served by the reference: ${unknown.join(', ')}`);
  return resources.filter((resource) => names.some((name) => isCalled(resource, name)));
}

/** Prints a report, and resolves to the percentage that match. One write that is wrongly accepted makes that 0. */
export async function compareFields(subjects: Servers, options: Options): Promise<number> {
  const servers = { reference: openServer(subjects.reference), keelson: openServer(subjects.keelson) };
  try {
    const catalog = await loadCatalog(servers.reference);
    const resources = select(catalog.resources, options.only);
    const cases = planCases(resources, options.seed, options.cases);
    const { results, unanswered } = await run(servers, catalog, resources, cases);
    const totals = tally(results);
    console.log(
      [table(results), ...differences(results, options.show), notes(results, catalog.skipped, unanswered)].join('\n\n'),
    );
    console.log(summary(totals));
    return totals.unsafe > 0 ? 0 : (100 * totals.match) / totals.cases;
  } finally {
    for (const server of Object.values(servers)) server.close();
  }
}
