// The kinds of keelson.test/v1, written as definitions that are never stored.
import type { CustomResourceDefinition, JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import { OUTCOMES } from '../check-script.ts';
import { TEST_GROUP } from './group.ts';

type Fields = Record<string, JSONSchemaProps>;

const of = (type: string, description: string): JSONSchemaProps => ({ type, description });
const any = (description: string): JSONSchemaProps => ({ description, 'x-kubernetes-preserve-unknown-fields': true });

const FILTER: Fields = {
  verb: any('One verb of RBAC, or a list of them.'),
  group: of('string', 'The API group, which is "" for the core one.'),
  resource: of('string', 'As in RBAC: pods, or pods/status.'),
  namespace: of('string', "The request's namespace."),
  name: of('string', "The object's name."),
  user: of('string', 'Who asks.'),
  serviceAccount: of('string', 'In place of user, as namespace/name.'),
  path: of('string', "The URL's path."),
};

function define(
  kind: string,
  plural: string,
  description: string,
  spec: Fields,
  status: Fields,
  columns: readonly string[],
): CustomResourceDefinition {
  const names = { kind, plural, singular: kind.toLowerCase(), listKind: `${kind}List` };
  const parts: Record<string, Fields> = { spec, status };
  const properties = {
    // A misspelt field is kept, so that it is refused and not dropped.
    spec: { type: 'object', properties: spec, 'x-kubernetes-preserve-unknown-fields': true },
    status: { type: 'object', properties: status },
  };
  const additionalPrinterColumns = columns.map((path) => {
    const [part = '', name = ''] = path.split('.');
    return { name, type: parts[part]?.[name]?.type ?? 'string', jsonPath: `.${path}` };
  });
  const version = {
    ...{ name: 'v1', served: true, storage: true, subresources: status.hits && { status: {} } },
    schema: { openAPIV3Schema: { type: 'object', description, properties } },
    additionalPrinterColumns: [
      ...additionalPrinterColumns,
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ],
  };
  return {
    metadata: { name: `${plural}.${TEST_GROUP}`, uid: plural, generation: 1 },
    spec: { group: TEST_GROUP, scope: 'Cluster', names, versions: [version], conversion: { strategy: 'None' } },
    status: { acceptedNames: names, conditions: null, storedVersions: ['v1'] },
  };
}

export const FAULT = define(
  'Fault',
  'faults',
  'Makes the requests that match fail or wait, until it is deleted.',
  {
    ...FILTER,
    times: of('integer', 'How many requests it strikes. By default all.'),
    delayMs: of('integer', 'Waits first.'),
    status: of('integer', 'Answers with this code, from 400 to 599.'),
    reason: of('string', "The Status's reason."),
    message: of('string', "The Status's message."),
    retryAfterSeconds: of('integer', 'Sends Retry-After with the status.'),
    drop: of('boolean', 'Breaks the connection without an answer.'),
    stored: of('boolean', 'With status or drop: the write is made first.'),
    watch: of('string', 'Ends a watch: close or expire.'),
  },
  { hits: of('integer', 'How many requests it has struck.') },
  ['spec.resource', 'spec.status', 'status.hits'],
);

export const POD_SCRIPT = define(
  'PodScript',
  'podscripts',
  'Decides what happens to the containers that match, on simulated nodes. In names, * stands for any text.',
  {
    image: of('string', "The container's image."),
    labels: { ...of('object', 'Labels of the pod.'), additionalProperties: { type: 'string' } },
    name: of('string', "The pod's name."),
    namespace: of('string', "The pod's namespace."),
    container: of('string', "The container's name."),
    times: of('integer', 'How many pods it takes. By default all.'),
    outcome: of('string', `One of ${OUTCOMES.join(', ')}.`),
    exitCode: of('integer', 'For Exit and CrashLoopBackOff.'),
    afterMs: of('integer', 'From each start of the container until it is ready, or ends.'),
    stopAfterMs: of('integer', 'How long it takes to stop when its pod is deleted.'),
    logs: of('string', 'What kubectl logs shows.'),
  },
  { hits: of('integer', 'How many pods it has taken.') },
  ['spec.image', 'spec.outcome', 'status.hits'],
);

export const SNAPSHOT = define(
  'Snapshot',
  'snapshots',
  'Remembers every object as it is when this is created.',
  {},
  {},
  [],
);

export const RESTORE = define(
  'Restore',
  'restores',
  'Puts every object back as a Snapshot has it. That is done when the create is answered.',
  { snapshot: of('string', 'The name of the Snapshot.') },
  {},
  ['spec.snapshot'],
);

export const REQUEST_REVIEW = define(
  'RequestReview',
  'requestreviews',
  'Asks for the recorded requests that match. It is answered, and not stored.',
  { ...FILTER, clear: of('boolean', 'Empties the whole record afterwards.') },
  {
    requests: {
      ...of('array', 'In order of arrival.'),
      items: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    },
    timeline: of('string', 'The same as text, with a line for each.'),
    rules: {
      ...any('With a user or a serviceAccount, the least RBAC rules that allow all that they asked for.'),
      type: 'object',
    },
  },
  [],
);
