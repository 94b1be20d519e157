import type { FlowSchema } from '#catalog/types/flowcontrol.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { hasReason, quote } from '../machinery/errors/status-error.ts';
import { asObject } from '../machinery/object.ts';
import { now } from '../machinery/time.ts';
import type { ControllerContext } from './index.ts';
import { keepReconciled, tryTo } from './keep-reconciled.ts';

const VERSION = 'flowcontrol.apiserver.k8s.io/v1';
const [SCHEMAS, LEVELS] = ['flowschemas', 'prioritylevelconfigurations'];
const MANAGER = 'api-priority-and-fairness-config-consumer-v1';

/** Keeps the default flow schemas and priority levels in being, and marks each schema whose level is missing. */
export async function keepFlowControlObjects(env: Environment, context: ControllerContext): Promise<void> {
  const { catalog, views, client } = env;
  await keepReconciled('create the default flow schemas', context, async () => {
    const creating = [LEVELS, SCHEMAS].flatMap((resource) =>
      catalog
        .bootstrap(resource)
        .map(asObject)
        .filter(({ metadata }) => !views.of(VERSION, resource).has(metadata.name ?? ''))
        .map((object) => client.create(VERSION, resource, object)),
    );
    await Promise.all(creating);
  });

  const schemas = views.of<FlowSchema>(VERSION, SCHEMAS);
  let isDue = false;
  const markSoon = (): void => {
    if (isDue) return;
    isDue = true;
    setImmediate(() => {
      isDue = false;
      if (context.signal.aborted) return;
      for (const schema of schemas.list()) void tryTo('mark a flow schema', context, markDangling(schema, env));
    });
  };
  schemas.follow(markSoon);
  views.of(VERSION, LEVELS).follow(markSoon);
}

async function markDangling({ metadata, spec, status }: FlowSchema, { views, client }: Environment): Promise<void> {
  const level = spec.priorityLevelConfiguration.name;
  const start = `This FlowSchema references the PriorityLevelConfiguration object named ${quote(level)}`;
  const found = views.of(VERSION, LEVELS).has(level)
    ? { status: 'False', reason: 'Found', message: `${start} and it exists` }
    : { status: 'True', reason: 'NotFound', message: `${start} but there is no such object` };
  const earlier = status.conditions?.find(({ type }) => type === 'Dangling');
  if (earlier?.status === found.status && earlier.reason === found.reason && earlier.message === found.message) return;
  const conditions = [{ type: 'Dangling', lastTransitionTime: now(), ...found }];
  await client.applyStatus(VERSION, SCHEMAS, metadata, { conditions }, MANAGER).catch((error) => {
    if (!hasReason(error, 'NotFound')) throw error;
  });
}
