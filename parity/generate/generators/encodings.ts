// Accept headers, selectors, and YAML and JSON as text.
import fc from 'fast-check';
import { maybe, pick, query, rarely, record, some, steps } from '../draw.ts';

const joined = (arbitrary, least, most, separator = '') =>
  some(arbitrary, least, most).map((parts) => parts.join(separator));
const sequence = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));

const META = ';g=meta.k8s.io;v=v1';
const mediaRange = sequence(
  pick(
    'application/json',
    'application/json',
    'application/yaml',
    '*/*',
    'application/*',
    'text/html',
    'APPLICATION/JSON',
  ),
  pick(
    ...['', '', `;as=Table${META}`, `;as=PartialObjectMetadata${META}`, `;as=PartialObjectMetadataList${META}`],
    ...[';as=Table;g=meta.k8s.io;v=v1beta1', ';as=Table', `;as=Status${META}`, `; as=Table; g=meta.k8s.io; v="v1"`],
  ),
  pick('', '', '', ';q=0.5', ';q=0', ';q=x', ';stream=watch', ';pretty=1', ';charset=utf-8'),
);
const negotiated = record({
  step: pick('accept'),
  name: pick('/a', '', '/gone'),
  accept: joined(mediaRange, 1, 3, ','),
  includeObject: rarely('None', 'Object', 'Metadata', 'All'),
});

const space = pick('', '', '', ' ');
const key = pick('app', 'tier', 'a.test/n', 'in', 'A', '', 'a/b/c', '-');
const value = pick('web', 'db', '1', '5', '', 'in', '-1', 'a b');
const requirement = fc.oneof(
  sequence(pick('a.test/n'), space, pick('>', '<', '=', '!='), space, pick('1', '3', '5', '03')),
  sequence(key, space, pick('=', '==', '!=', '>', '<', '==='), space, value),
  sequence(key, pick(' in ', ' notin ', ' in'), pick('('), joined(value, 0, 3, ','), pick(')', ')', ')', ',)', '')),
  sequence(pick('', '!', '! '), key),
);
const term = sequence(
  pick('metadata.name', 'metadata.name', 'type', 'metadata.namespace', 'data.a', ' type', ''),
  pick('=', '==', '!=', '!==', '>'),
  pick('a', 'b', 'Opaque', '', 'a\\,b', 'a\\b', 'a=b', ' a'),
);
const selected = record({
  step: pick('select'),
  labelSelector: maybe(joined(requirement, 1, 2, ',')),
  fieldSelector: maybe(joined(term, 1, 2, ','), 3),
});

const scalar = pick(
  ...['a', 'a b', 'yes', 'No', 'on', '~', 'null', '', '1', '010', '0o10', '0x1F', '1_000', '1e3', '1.50', '.5', '+1'],
  ...['-0', '12:30', '2001-01-01', '9007199254740993', '.inf', "'it''s'", '"a\\tb"', '"\\u00e9"', '"\\x41"', 'é', '<<'],
  ...['!!str 1', '!!int "1"', '!!float 1', '!!binary YQ==', '&x 1', '*x', '[1, a]', '{a: 1}', '{a: 1, a: 2}', 'a: b'],
  ...[
    'a # note',
    'a#b',
    '|\n      one\n      two\n',
    '>-\n      one\n\n      two',
    '|+\n      one\n\n',
    '- a',
    '@a',
    '"open',
  ],
);
const written = record({
  step: pick('yaml'),
  lines: some(fc.tuple(pick('a', 'b', 'c', '1', 'y', '"a"', '2.0', '<<', '? k\n  '), scalar), 1, 3),
  newline: pick('\n', '\n', '\n', '\r\n'),
  start: pick('', '', '', '---\n', '\ufeff', '# note\n', '%YAML 1.1\n---\n'),
  end: pick('', '', '', '...\n', '---\n', '---\nother: 1\n'),
  fieldValidation: maybe(pick('Strict', 'Ignore'), 3),
});

const literal = pick(
  '1',
  '1.0',
  '1e0',
  '-0',
  '01',
  '"1"',
  'null',
  'true',
  '[]',
  '{}',
  '2147483648',
  '1.5',
  '"\\ud800"',
);
const sent = record({
  step: pick('json'),
  members: joined(
    sequence(
      pick('"leaseTransitions":', '"holderIdentity":', '"LeaseTransitions":', '"renewTime":', '"other":'),
      literal,
    ),
    0,
    2,
    ',',
  ),
  end: pick('', '', '', ' ', '{}', ','),
  type: pick(
    'application/json',
    'application/json',
    'application/json; charset=utf-8',
    'application/yaml',
    'text/plain',
  ),
  fieldValidation: maybe(pick('Strict', 'Ignore'), 3),
});

export const casesPerHistory = 40;
export const histories = steps(casesPerHistory, [2, negotiated], [3, selected], [3, written], [2, sent]);

const LABELS = { a: { app: 'web', 'a.test/n': '3' }, b: { app: 'db', tier: '', in: 'in' }, c: undefined };

/** What sort of answer it is. The times in it, and so the bytes, differ. */
const outline = (_, { bytes }) => [...bytes.toString().matchAll(/"?(?:kind|apiVersion)"?: ?"?[\w./]+/g)].map(String);

export async function play(t, history) {
  for (const [name, labels] of Object.entries(LABELS)) await t.create(t.secret(name, { metadata: { labels } }));
  const secrets = t.collection(t.secret());
  for (const { step, name, accept, lines, members, type, fieldValidation, ...rest } of history) {
    const at = query({ dryRun: 'All', fieldValidation });
    if (step === 'accept') await t.get(secrets + name, { at: query(rest), accept, pick: outline });
    else if (step === 'select') await t.list(secrets, { at: query(rest), pick: t.names });
    else if (step === 'json') {
      const body = `{"metadata":{"name":"a"},"spec":{${members}}}${rest.end}`;
      await t.send('POST', t.collection(t.lease()), body, { at, type, pick: ({ spec }) => spec });
    } else {
      const data = lines.map(([key, value]) => `  ${key}: ${value}\n`).join('');
      const body = `${rest.start}metadata: {name: a}\nrevision: 1\ndata:\n${data}${rest.end}`;
      const revisions = t.collection({ apiVersion: 'apps/v1', kind: 'ControllerRevision' });
      const raw = (_, { bytes }) => /"data":.*/s.exec(bytes.toString())?.[0];
      await t.send('POST', revisions, body.replaceAll('\n', rest.newline), { at, type: 'application/yaml', pick: raw });
    }
  }
}
