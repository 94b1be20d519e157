// Several managers write one custom object through several versions, with and without a conversion webhook.
import { maybe, pick, query, record, steps, subset } from '../draw.ts';

const ports = subset(['p', 'q', 'r'], 0, 2).map((names) => names.map((name) => ({ name })));
const write = record({
  step: pick('apply', 'apply', 'force', 'put', 'merge', 'get'),
  version: pick('v1', 'v2'),
  manager: pick('one', 'two', 'three'),
  spec: record({
    size: maybe(pick(1, 2)),
    color: maybe(pick('red', 'blue')),
    ports: maybe(ports, 3),
    tags: maybe(record({ a: maybe(pick('1', '2')), b: maybe(pick('1')) }), 3),
    extra: maybe(pick('x', 'y'), 6),
  }),
});

export const casesPerHistory = 20;
export const histories = record({
  // The webhook renames `color` to `colour` in v2.
  hasWebhook: pick(false, true),
  stored: pick('v1', 'v2'),
  v2: record({ hasExtra: pick(false, true), size: maybe(pick(5)), isAtomic: pick(false, false, true) }),
  steps: steps(casesPerHistory, [1, write]),
});

function renamed({ color, colour, ...spec }, version) {
  return { ...spec, [version === 'v2' ? 'colour' : 'color']: color ?? colour };
}

function convert({ body: { apiVersion, kind, request } }) {
  const convertedObjects = request.objects.map((object) => ({
    ...object,
    apiVersion: request.desiredAPIVersion,
    spec: object.spec && renamed(object.spec, request.desiredAPIVersion.split('/')[1]),
  }));
  return {
    body: { apiVersion, kind, response: { uid: request.uid, result: { status: 'Success' }, convertedObjects } },
  };
}

export async function play(t, { hasWebhook, stored, v2, steps }) {
  const { string, integer, object, array, map, keyedBy } = t.schema;
  const versionOf = (name, { hasExtra, size, isAtomic }) => {
    const spec = object({
      size: integer({ default: size }),
      [hasWebhook && name === 'v2' ? 'colour' : 'color']: string(),
      ports: array(object({ name: string() }, { required: ['name'] }), isAtomic ? {} : keyedBy('name')),
      tags: map(string()),
      extra: hasExtra ? string() : undefined,
    });
    const schema = {
      openAPIV3Schema: { properties: { spec: { ...spec, 'x-kubernetes-preserve-unknown-fields': undefined } } },
    };
    return { name, storage: name === stored, schema };
  };
  const mock = hasWebhook && (await t.mock(convert));
  const clientConfig = mock && { url: mock.url, caBundle: mock.caBundle };
  await t.define(undefined, {
    versions: [versionOf('v1', {}), versionOf('v2', v2)],
    conversion: mock ? { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } } : undefined,
  });

  for (const { step, version, manager, spec: drawn } of steps) {
    const spec = hasWebhook ? renamed(drawn, version) : drawn;
    const widget = t.widget('a', spec, { apiVersion: `${t.group}/${version}` });
    const at = query({ fieldManager: manager, force: step === 'force' ? true : undefined });
    if (step === 'get') await t.get(widget);
    else if (step === 'merge') await t.patch(widget, 'merge', { spec }, at);
    else if (step !== 'put') await t.patch(widget, 'apply', widget, at);
    else {
      const { status, json } = await t.quiet.get(widget);
      if (status === 200) await t.put({ ...json, spec }, at);
    }
  }
  await t.get(t.widget('a'));
}
