import type { Environment } from '../contracts/environment.ts';
import { asObject } from '../machinery/object.ts';

const VERSION = 'scheduling.k8s.io/v1';

export async function createSystemPriorityClasses({ catalog, views, client }: Environment): Promise<void> {
  const wanted = catalog.bootstrap('priorityclasses').map(asObject);
  const missing = wanted.filter(({ metadata }) => !views.of(VERSION, 'priorityclasses').has(metadata.name ?? ''));
  await Promise.all(missing.map((object) => client.create(VERSION, 'priorityclasses', object)));
}
