// Watches and pages, with selectors and in several forms, while objects change.
import { features } from '../../support/release.ts';
import { maybe, pick, query, record, some, steps } from '../draw.ts';

const META = 'g=meta.k8s.io;v=v1';
const selectors = {
  labelSelector: maybe(pick('on=yes', 'on!=yes', 'on', '!on', 'on in (yes,no)')),
  fieldSelector: maybe(pick('metadata.name=a', 'metadata.name!=a', 'type=Opaque', 'type=other'), 4),
};

const change = record({
  step: pick('write', 'write', 'write', 'delete'),
  name: pick('a', 'b', 'c', 'd', 'e'),
  on: pick('yes', 'no', undefined),
  data: pick('YQ==', 'Yg=='),
  finalizers: maybe(pick(['a.test/b']), 6),
});
const firstPage = record({
  step: pick('list'),
  parameters: record({ ...selectors, limit: pick(1, 2, 3, undefined) }),
  // So many changes ago.
  exactly: maybe(pick(0, 1, 3), 3),
  accept: pick(undefined, `application/json;as=Table;${META}`, `application/json;as=PartialObjectMetadataList;${META}`),
});
const watch = record({
  parameters: record(selectors),
  from: pick(0, 1, 4),
  form: pick('resume', 'resume', 'bookmarks', 'present', 'initial events', 'no initial events'),
  accept: pick(undefined, `application/json;as=Table;${META}`, `application/json;as=PartialObjectMetadata;${META}`),
});

export const casesPerHistory = 30;
export const histories = record({
  steps: steps(24, [5, change], [1, firstPage], [2, record({ step: pick('continue') })]),
  watches: some(watch, 1, 3),
});

export async function play(t, { steps, watches }) {
  const secrets = t.collection(t.secret());
  const versions = [(await t.create(t.secret('first'))).metadata.resourceVersion];
  let paging: { parameters: object; accept?: string } | undefined;
  async function page({ parameters, accept }) {
    const { json } = await t.list(secrets, { at: query(parameters), accept });
    const token = json.metadata.continue;
    const later = { ...parameters, resourceVersion: undefined, resourceVersionMatch: undefined, continue: token };
    paging = token ? { parameters: later, accept } : undefined;
  }

  for (const { step, name, on, data, finalizers, exactly, parameters, accept } of steps) {
    if (step === 'continue') await (paging && page(paging));
    else if (step === 'list') {
      const resourceVersion = exactly === undefined ? undefined : (versions.at(-1 - exactly) ?? versions[0]);
      const resourceVersionMatch = resourceVersion && 'Exact';
      await page({ parameters: { ...parameters, resourceVersion, resourceVersionMatch }, accept });
    } else if (step === 'delete') await t.delete(t.secret(name));
    else {
      const secret = t.secret(name, { metadata: { labels: on && { on }, finalizers }, data: { a: data } });
      const { status, json } = await t.apply(secret, 'one');
      if (status < 300 && Number(json.metadata.resourceVersion) > Number(versions.at(-1)))
        versions.push(json.metadata.resourceVersion);
    }
  }

  for (const { parameters, from, form, accept } of watches) {
    const resourceVersion = versions[from] ?? versions[0];
    const streamed = { resourceVersion, resourceVersionMatch: 'NotOlderThan', allowWatchBookmarks: true };
    const how = {
      resume: { resourceVersion },
      bookmarks: { resourceVersion, allowWatchBookmarks: true },
      present: {},
      'initial events': { ...streamed, resourceVersion: undefined, sendInitialEvents: true },
      'no initial events': { ...streamed, sendInitialEvents: false },
    }[form];
    const asked = query({ ...parameters, ...how, timeoutSeconds: 1 }).slice(1);
    const isRefused = form.endsWith('initial events') && !features.has('WatchList');
    if (isRefused) await t.get(`${secrets}?watch=true&${asked}`);
    else await (await t.watch(secrets, asked, accept && { accept })).drain();
  }
}
