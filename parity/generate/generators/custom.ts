// Custom objects under random schemas, defaults and rules, with status and scale, while their definition changes.
import { maybe, pick, query, rarely, record, steps } from '../draw.ts';
import { choices, schemas, valueFor } from '../schemas.ts';

const write = record({
  step: pick('apply', 'apply', 'force', 'put', 'merge'),
  manager: pick('one', 'two'),
  part: pick('spec', 'spec', 'spec', 'status'),
  subresource: rarely('/status'),
  replicas: maybe(pick(1, 3, -1), 4),
  fieldValidation: rarely('Strict', 'Ignore'),
  value: choices,
});
const other = record({ step: pick('get', 'scale', 'delete', 'list'), replicas: pick(2, 0) });
// Comparing whole values, of which the old one has another schema, is a listed difference.
const laterSchemas = schemas.map((schema) => JSON.parse(JSON.stringify(schema).replaceAll('self == oldSelf', 'true')));
const redefine = record({ step: pick('redefine'), schema: laterSchemas });

export const casesPerHistory = 24;
export const histories = record({
  schema: schemas,
  hasStatus: pick(true, false),
  steps: steps(casesPerHistory, [30, write], [6, other], [1, redefine]),
});

function versionOf(t, schema, hasStatus, edition) {
  const spec = t.merge(schema, { properties: { replicas: { type: 'integer' } } });
  const properties = { spec, status: schema, edition: { type: 'integer', default: edition } };
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  return {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties } },
    subresources: { scale, status: hasStatus ? {} : undefined },
  };
}

/** A definition takes effect some time after it is stored. Its default for `edition` shows when. */
async function untilServed(t, edition) {
  await t.until(async () => {
    const { json } = await t.quiet.patch(t.widget('probe'), 'apply', t.widget('probe'), '?fieldManager=p&dryRun=All');
    return json?.edition === edition;
  }, 'the definition to take effect');
  await t.untilStatus(200, () => t.quiet.list(t.widget()));
}

export async function play(t, { schema: first, hasStatus, steps }) {
  let [schema, edition] = [first, 1];
  const definition = t.definition();
  definition.spec.versions = [versionOf(t, schema, hasStatus, edition)];
  const verdict = { pick: () => 'accepted' };
  if ((await t.post(definition, verdict)).status !== 201) return;
  await untilServed(t, edition);

  const widget = t.widget('a');
  for (const { step, manager, part, replicas, value, fieldValidation, subresource = '', ...rest } of steps) {
    if (step === 'get' || step === 'list' || step === 'delete') await t[step](widget);
    else if (step === 'scale') await t.patch(widget, 'merge', { spec: { replicas } }, '/scale');
    else if (step === 'redefine') {
      const versions = [versionOf(t, rest.schema, hasStatus, edition + 1)];
      if ((await t.patch(definition, 'merge', { spec: { versions } }, verdict)).status !== 200) continue;
      schema = rest.schema;
      await untilServed(t, ++edition);
    } else {
      const drawn = valueFor(schema, value);
      const content = { [part]: replicas && part === 'spec' ? { ...drawn, replicas } : drawn };
      const force = step === 'force' ? true : undefined;
      const at =
        (part === 'status' && hasStatus ? '/status' : subresource) +
        query({ fieldManager: manager, force, fieldValidation });
      if (step === 'merge') await t.patch(widget, 'merge', content, at);
      else if (step !== 'put') await t.patch(widget, 'apply', { ...widget, ...content }, at);
      else {
        const { status, json } = await t.quiet.get(widget);
        if (status === 200) await t.put({ ...json, ...content }, at);
      }
    }
  }
}
