const TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';
const byType = (conditions) => Object.fromEntries(conditions.map((condition) => [condition.type, condition]));
const statusOnly = { pick: ({ status }) => ({ ...status, conditions: byType(status.conditions) }) };
const inVersion = (t, version, widget) => ({ ...widget, apiVersion: `${t.group}/${version}` });

// Where creation is not the point, Widgets are made with apply: see postWidgets for why.
export default {
  async 'a definition is established and discovered'(t) {
    const crd = await t.define(undefined, { names: { shortNames: ['wd'], categories: ['things'] } });
    await t.get(crd, { pick: (body) => body.spec });
    await t.get(crd, statusOnly);
    await t.untilStatus(200, () => t.quiet.get(`/apis/${t.group}/v1`));
    await t.get(`/apis/${t.group}/v1`, {
      pick: (body) => ({
        ...body,
        resources: body.resources.map((resource) => ({
          ...resource,
          storageVersionHash: resource.storageVersionHash?.length,
        })),
      }),
    });
    await t.until(async () => (await t.must.get('/apis')).groups.some((group) => group.name === t.group));
    await t.get(`/apis/${t.group}`);
  },
  async 'the life of a custom resource'(t) {
    await t.define();
    const { json: widget } = await t.post(t.widget('w', { size: 1 }));
    await t.put(t.merge(widget, { spec: { size: 2 } }));
    await t.put(t.widget('w', { size: 3 }));
    await t.patch(widget, 'strategic', { spec: { size: 4 } });
    await t.list(widget);
    await t.delete(widget);
  },
  async 'names that conflict'(t) {
    await t.define(undefined, { names: { shortNames: ['wd'] } });
    const rival = await t.create(t.definition(undefined, { kind: 'Gadget', names: { shortNames: ['wd'] } }));
    await t.until(async () => t.condition(await t.must.get(rival), 'NamesAccepted'));
    await t.get(rival, statusOnly);
    await t.list({ apiVersion: `${t.group}/v1`, kind: 'Gadget' });
  },
  async 'a schema must be structural'(t) {
    const { object, string } = t.schema;
    for (const spec of [
      object({ a: {} }),
      { type: 'array' },
      object({ a: string() }, { anyOf: [{ properties: { a: { type: 'string' } } }] }),
      object({ a: string() }, { additionalProperties: string() }),
    ]) {
      await t.dryRun(t.definition(spec));
    }
  },
  async 'unknown fields are pruned'(t) {
    const { anything, array, object, string } = t.schema;
    await t.define(
      object({
        known: string(),
        list: array(object({ a: string() })),
        free: { ...anything(), properties: { strict: object({ a: string() }) } },
      }),
    );
    const spec = {
      known: 'x',
      unknown: 1,
      list: [{ a: 'x', b: 1 }],
      free: { any: { thing: 1 }, strict: { a: 'x', b: 1 } },
    };
    await Promise.all([
      t.post(t.widget('a', spec, { extra: 1, metadata: { colour: 'red' } })),
      t.post(t.widget('b', spec), '?fieldValidation=Strict'),
    ]);
  },
  async defaults(t) {
    const { array, integer, object, string } = t.schema;
    await t.define(
      object({
        size: integer({ default: 1 }),
        inner: object({ mode: string({ default: 'auto' }) }, { default: {} }),
        list: array(object({ weight: integer({ default: 5 }) })),
      }),
    );
    await t.postWidgets({}, { size: 0, inner: { mode: '' }, list: [{}, { weight: 1 }] }, undefined);
  },
  async nulls(t) {
    const { array, object, string } = t.schema;
    await t.define(
      object({
        plain: string(),
        defaulted: string({ default: 'd' }),
        nullable: string({ nullable: true, default: 'd' }),
        list: array(string()),
      }),
    );
    await t.postWidgets({ plain: null, defaulted: null, nullable: null }, {}, { list: [null] });
  },
  async 'value constraints'(t) {
    const { array, integer, object, string } = t.schema;
    await t.define(
      object({
        size: integer({ minimum: 1, maximum: 9, multipleOf: 3 }),
        name: string({ pattern: '^[a-z]+$', maxLength: 4 }),
        mode: string({ enum: ['on', 'off'] }),
        list: array(string(), { minItems: 1 }),
        inner: object({ a: string() }, { required: ['a'] }),
      }),
    );
    await t.postWidgets(
      { size: 3, name: 'ab', mode: 'on' },
      { size: 12 },
      { size: 4 },
      { size: 'x' },
      { name: 'AB' },
      { name: 'abcde' },
      { mode: 'dim' },
      { list: [] },
      { inner: {} },
    );
  },
  async 'string formats'(t) {
    const good = {
      'date-time': '2020-01-01T00:00:00Z',
      date: '2020-02-29',
      uuid: '00000000-0000-4000-8000-000000000000',
      ipv4: '127.0.0.1',
      cidr: '127.0.0.0/8',
      byte: 'AA==',
      duration: '5m',
      unheard: 'x',
    };
    await t.define(
      t.schema.object(Object.fromEntries(Object.keys(good).map((format) => [format, t.schema.string({ format })]))),
    );
    await t.postWidgets(good, ...Object.keys(good).map((format) => ({ [format]: '?' })));
  },
  async 'sets and map lists refuse duplicates'(t) {
    const { array, integer, keyedBy, object, string } = t.schema;
    await t.define(
      object({
        set: array(integer(), { 'x-kubernetes-list-type': 'set' }),
        map: array(object({ name: string(), value: integer() }, { required: ['name'] }), keyedBy('name')),
        plain: array(integer()),
      }),
    );
    await t.postWidgets(
      { set: [1, 2], plain: [1, 1] },
      { set: [1, 2, 1] },
      {
        map: [
          { name: 'a', value: 1 },
          { name: 'a', value: 2 },
        ],
      },
    );
  },
  async 'served, unserved and deprecated versions'(t) {
    await t.define(undefined, { versions: [{}, { name: 'v1beta1', deprecated: true }, { name: 'v2', served: false }] });
    const widget = await t.must.apply(t.widget('w', { size: 1 }), 'alice');
    for (const version of ['v1beta1', 'v2']) await t.get(inVersion(t, version, widget));
    await t.list(inVersion(t, 'v1beta1', widget));
  },
  async 'a conversion webhook'(t) {
    const mock = await t.mock(({ body: { request, ...review } }) => {
      const convert = ({ spec = {}, ...object }) => ({
        ...object,
        apiVersion: request.desiredAPIVersion,
        spec: request.desiredAPIVersion.endsWith('v2') ? { length: spec.size } : { size: spec.length },
      });
      return {
        body: {
          ...review,
          response: { uid: request.uid, result: { status: 'Success' }, convertedObjects: request.objects.map(convert) },
        },
      };
    });
    const webhook = {
      conversionReviewVersions: ['v1'],
      clientConfig: { url: `${mock.url}/convert`, caBundle: mock.caBundle },
    };
    await t.define(undefined, { versions: [{}, { name: 'v2' }], conversion: { strategy: 'Webhook', webhook } });
    const { json: widget } = await t.apply(inVersion(t, 'v2', t.widget('w', { length: 3 })), 'alice');
    await t.get(inVersion(t, 'v1', widget));
    await t.list(widget);
    const { url, body } = mock.calls[0];
    t.observe('a review', {
      url,
      apiVersion: body.apiVersion,
      kind: body.kind,
      fields: Object.keys(body.request).sort(),
    });
  },
  async 'status and scale subresources'(t) {
    const scale = {
      specReplicasPath: '.spec.size',
      statusReplicasPath: '.status.size',
      labelSelectorPath: '.status.selector',
    };
    await t.define(undefined, { versions: [{ subresources: { status: {}, scale } }] });
    const { json: widget } = await t.apply(t.widget('w', { size: 1 }, { status: { size: 9 } }), 'alice');
    await t.patch(widget, 'merge', { spec: { size: 9 }, status: { size: 1, selector: 'a=b' } }, '/status');
    await t.patch(widget, 'merge', { spec: { replicas: 4 } }, '/scale');
    await t.get(widget);
  },
  async 'printer columns'(t) {
    const additionalPrinterColumns = [
      { name: 'Size', type: 'integer', jsonPath: '.spec.size' },
      { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status', priority: 1 },
      { name: 'Tags', type: 'string', jsonPath: '.spec.tags' },
      { name: 'Absent', type: 'boolean', jsonPath: '.spec.absent' },
      { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    ];
    await t.define(undefined, { versions: [{ additionalPrinterColumns }] });
    const widget = await t.must.apply(
      t.widget(
        'w',
        { size: 2, tags: ['a', 'b'] },
        {
          status: {
            conditions: [
              { type: 'Other', status: 'False' },
              { type: 'Ready', status: 'True' },
            ],
          },
        },
      ),
      'alice',
    );
    await t.list(widget, { accept: TABLE });
  },
  async 'selectable fields'(t) {
    const { integer, object, string } = t.schema;
    await t.define(object({ colour: string(), size: integer(), other: string() }), {
      versions: [{ selectableFields: [{ jsonPath: '.spec.colour' }, { jsonPath: '.spec.size' }] }],
    });
    for (const [name, spec] of Object.entries({
      a: { colour: 'red', size: 1 },
      b: { colour: 'blue', size: 2 },
      c: { size: 2 },
    }))
      await t.must.apply(t.widget(name, spec), 'alice');
    for (const selector of ['spec.colour=red', 'spec.colour=', 'spec.size=2,spec.colour!=blue', 'spec.other=x'])
      await t.list(t.widget(), { at: `?fieldSelector=${selector}`, pick: t.names });
  },
  async 'a tightened schema spares unchanged fields'(t) {
    const { integer, object, string } = t.schema;
    const crd = await t.define(object({ name: string(), size: integer() }));
    const widget = await t.must.apply(t.widget('w', { name: 'lengthy', size: 1 }), 'alice');
    await t.must.patch(crd, 'json', [
      {
        op: 'add',
        path: '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/name/maxLength',
        value: 3,
      },
    ]);
    await t.untilStatus(422, () => t.quiet.patch(widget, 'merge', { spec: { name: 'longer' } }, '?dryRun=All'));
    await t.patch(widget, 'merge', { spec: { size: 2 } });
    await t.patch(widget, 'merge', { spec: { name: 'longer' } });
  },
  async 'deleting a definition deletes its instances'(t) {
    const crd = await t.define();
    await t.must.apply(t.widget('w', { size: 1 }), 'alice');
    const watch = await t.watch(t.widget());
    await watch.take(1);
    await t.delete(crd, {
      pick: (body) => ({ finalizers: body.metadata.finalizers, terminating: t.condition(body, 'Terminating') }),
    });
    await watch.take(1);
    await t.untilStatus(404, () => t.quiet.get(crd));
    await t.untilStatus(404, () => t.quiet.list(t.widget()));
    await t.get(crd);
  },
};
