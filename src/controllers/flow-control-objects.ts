import type { FlowSchema } from '#catalog/types/flowcontrol.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { flowControlVersion, LEVELS, MANDATORY, SCHEMAS } from '../flowcontrol/priority-and-fairness.ts';
import { hasReason, quote } from '../machinery/errors/status-error.ts';
import { deepCopy, deepEqual, type JsonObject } from '../machinery/json/value.ts';
import { asObject, type KubeObject } from '../machinery/object.ts';
import { now } from '../machinery/time.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled, tryTo } from './keep-reconciled.ts';

const AUTO_UPDATE = 'apf.kubernetes.io/autoupdate-spec';
const MANAGER = 'api-priority-and-fairness-config-consumer-v1';

/** Keeps the default flow schemas and priority levels as they should be, and marks each schema whose level is missing. */
export async function keepFlowControlObjects(env: Environment, context: ControllerContext): Promise<void> {
  const { views } = env;
  const version = flowControlVersion(env);
  await keepReconciled('maintain the default flow schemas', context, async () => {
    await Promise.all([LEVELS, SCHEMAS].flatMap((resource) => maintain(resource, env)));
  });

  const schemas = views.of<FlowSchema>(version, SCHEMAS);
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
  views.of(version, LEVELS).follow(markSoon);
}

type Configuration = KubeObject & { spec: JsonObject };

function maintain(resource: string, { catalog, views, client }: Environment): Promise<unknown>[] {
  const version = flowControlVersion({ catalog });
  const view = views.of<Configuration>(version, resource);
  const defaults = catalog.bootstrap(resource).map((json) => asObject<Configuration>(json));
  const names = new Set(defaults.map(({ metadata }) => metadata.name));
  const writes = defaults.flatMap((wanted) => {
    const stored = view.get(wanted.metadata.name ?? '');
    if (!stored) return client.create(version, resource, wanted);
    const revised = revise(stored, wanted);
    return deepEqual(revised, stored) ? [] : client.update(version, resource, deepCopy(revised));
  });
  // These were the defaults of another release.
  const removals = view
    .list()
    .filter(({ metadata }) => !names.has(metadata.name) && autoUpdates(metadata) === true)
    .map(({ metadata: { name = '', resourceVersion } }) =>
      client.delete(version, resource, name, '', { preconditions: { resourceVersion } }),
    );
  return [...writes, ...removals];
}

function autoUpdates({ annotations }: KubeObject['metadata']): boolean | undefined {
  const text = annotations?.[AUTO_UPDATE] ?? '';
  if (/^(?:[1tT]|true|TRUE|True)$/.test(text)) return true;
  return /^(?:[0fF]|false|FALSE|False)$/.test(text) ? false : undefined;
}

/** A suggested object is the operator's if its annotation says so or, lacking one, if its spec was ever changed. */
function revise(stored: Configuration, wanted: Configuration): Configuration {
  const { metadata } = stored;
  const isOurs = MANDATORY.includes(metadata.name ?? '') || (autoUpdates(metadata) ?? metadata.generation === 1);
  // The shares of the exempt level are always the operator's.
  const spec = wanted.spec.exempt && stored.spec.exempt ? stored.spec : wanted.spec;
  const annotations = { ...metadata.annotations, [AUTO_UPDATE]: String(isOurs) };
  return { ...stored, metadata: { ...metadata, annotations }, spec: isOurs ? spec : stored.spec };
}

async function markDangling(
  { metadata, spec, status }: FlowSchema,
  { catalog, views, client }: Environment,
): Promise<void> {
  const version = flowControlVersion({ catalog });
  const level = spec.priorityLevelConfiguration.name;
  const start = `This FlowSchema references the PriorityLevelConfiguration object named ${quote(level)}`;
  const found = views.of(version, LEVELS).has(level)
    ? { status: 'False', reason: 'Found', message: `${start} and it exists` }
    : { status: 'True', reason: 'NotFound', message: `${start} but there is no such object` };
  const earlier = status.conditions?.find(({ type }) => type === 'Dangling');
  if (earlier?.status === found.status && earlier.reason === found.reason && earlier.message === found.message) return;
  const conditions = [{ type: 'Dangling', lastTransitionTime: now(), ...found }];
  await client.applyStatus(version, SCHEMAS, metadata, { conditions }, MANAGER).catch((error) => {
    if (!hasReason(error, 'NotFound')) throw error;
  });
}
