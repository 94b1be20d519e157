// Runs one scenario on one server, and builds the context that the scenario receives.
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { Connection } from '../support/connection.ts';
import { claimsOf, reissue } from '../support/credentials.ts';
import { makeClient } from './client.ts';
import { fixtures } from './fixtures.ts';
import { startMock } from './mock.ts';
import { normalise } from './normalise.ts';
import { builders } from './objects.ts';
import { decodeEnvelope, decodeMessage } from './protobuf.ts';

const CLEAN_UP_LIMIT_MS = 10_000;

/** Gives up when `deadline` resolves. Resolves to {observations (normalised), error (text, if it threw or hung), ms}. */
export async function runScenario(server, scenario, deadline) {
  const started = Date.now();
  const observations = [];
  const run = {
    server,
    namespace: scenario.id,
    created: new Set(),
    /** Each request but the quiet ones, to explain a difference. */
    sent: [],
    /** For each observation, how many of those had been sent. */
    sentBefore: [],
    resources: [],
    masks: new Map([[scenario.id, '<id>']]),
    open: true,
    checkOpen() {
      if (!run.open) throw new Error('the scenario is over');
    },
    record(what, rest) {
      run.sentBefore.push(run.sent.length);
      observations.push({ what, ...structuredClone(rest) });
      return observations.at(-1);
    },
    /** Closes `resource` when the scenario ends. */
    own(resource) {
      if (run.open) run.resources.push(resource);
      else resource.close();
      return resource;
    },
  };

  const admin = run.own(new Connection(server));
  let error: string | undefined;
  try {
    const t = makeContext(run, admin);
    const play = async () => {
      await t.namespace(t.ns);
      await scenario.run(t);
    };
    const giveUp = () => {
      throw new Error(
        `no result after ${Math.round((Date.now() - started) / 1000)} s, waiting for ${run.waitingFor ?? 'a response or an event'}`,
      );
    };
    await Promise.race([play(), deadline.then(giveUp)]);
  } catch (thrown) {
    error = thrown.message;
  }
  run.open = false;
  const result = {
    observations: normalise(JSON.parse(JSON.stringify(observations)), run.masks),
    sent: run.sent,
    sentBefore: run.sentBefore,
    error,
    ms: Date.now() - started,
  };
  // A server that cannot delete is judged by the scenarios about deletion, not here.
  await Promise.race([cleanUp(admin, run.created), sleep(CLEAN_UP_LIMIT_MS)]).catch(() => {});
  for (const resource of run.resources) resource.close();
  return result;
}

// No controller runs, so this does the namespace controller's part too.
async function cleanUp(admin, created) {
  for (const path of [...created].reverse()) {
    const { json } = await admin.request('DELETE', encodeURI(`${path}?gracePeriodSeconds=0`));
    if (json?.kind === 'Namespace') await admin.request('PUT', `${path}/finalize`, { ...json, spec: {} });
    else if (json?.metadata?.finalizers && json.kind !== 'CustomResourceDefinition') {
      await admin.request(
        'PATCH',
        encodeURI(path),
        { metadata: { finalizers: null } },
        { 'content-type': 'application/merge-patch+json' },
      );
    }
  }
}

function makeContext(run, admin) {
  const client = makeClient(run, admin);
  const withoutCertificate = (headers) => makeClient(run, run.own(new Connection(run.server, 'none')), headers);
  const t = {
    ...client,
    ...builders,
    ns: run.namespace,
    group: `${run.namespace}.parity.test`,
    name: (suffix) => `${run.namespace}-${suffix}`,
    /** False for the names and API groups that scenarios make. */
    isBuiltIn: (name) => !/\bt[0-9a-z]{6}\d{3}\b/.test(name),
    create: client.must.post,
    server: run.server,
    observe: (what, value) => void run.record(what, { body: value }),
    /** For a verdict that is no HTTP answer. `input` is shown if the servers differ. */
    observeVerdict(what, input, isAccepted, value) {
      run.sent.push(`${what} ${JSON.stringify(input)}`);
      run.record(what, { status: isAccepted ? 200 : 400, body: value });
    },
    mask: (literal, label) => void run.masks.set(String(literal), `<${label}>`),
    /** For `pick`: the names in a list, and the list's own metadata. */
    names: (list) => ({ metadata: list.metadata, names: list.items.map((item) => item.metadata.name) }),
    sleep,
    gunzip: gunzipSync,
    decodeEnvelope,
    decodeMessage,
    claimsOf,
    reissue: (token, changes) => reissue(run.server, token, changes),

    /** Polls until `check` resolves to something truthy, and resolves to that. */
    async until(check, description = String(check)) {
      run.waitingFor = description;
      for (let pause = 15; ; pause = Math.min(pause * 1.5, 150)) {
        run.checkOpen();
        const value = await check();
        if (value) {
          run.waitingFor = undefined;
          return value;
        }
        await sleep(pause);
      }
    },
    /** Repeats a quiet request until a cache in the server has caught up and it answers `status`. */
    untilStatus: (status, request) =>
      t.until(async () => (await request()).status === status, `${status} from ${request}`),

    anonymous: (headers = {}) => withoutCertificate(headers),
    bearer: (token) => withoutCertificate({ authorization: `Bearer ${token}` }),
    withHeaders: (headers) => makeClient(run, admin, headers),
    withCertificate: (pair) => makeClient(run, run.own(new Connection(run.server, pair))),
    async user(name, groups = [], authority = 'ca') {
      return { ...t.withCertificate(await run.server.pki[authority].client(name, groups)), name };
    },

    /** Starts a mock on loopback, certified for the Service "mock" of this namespace. */
    async mock(handle, address = '127.0.0.1') {
      const mock = run.own(await startMock(handle, { address, host: `mock.${t.ns}.svc` }));
      run.masks
        .set(`${address}:${mock.port}`, '<mock>')
        .set(`.svc:${mock.port}`, '.svc:<port>')
        .set(mock.caBundle, '<ca-bundle>');
      return mock;
    },
  };
  return Object.assign(t, fixtures(t));
}
