// npm run bench:definitions -- FOLDER, which holds manifests as .yaml.gz
// What a real cluster's CustomResourceDefinitions cost keelson and kube-apiserver. docs/performance.md has the method.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import type { CustomResourceDefinition as Definition } from '#catalog/types/apiextensions.v1.ts';
import type { Client } from './client.ts';
import { type Choice, compare, keelson, reference, Subject } from './subject.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const PATIENCE_MS = 120_000;

const [, , manifests] = process.argv;
if (!manifests || !existsSync(manifests)) throw new Error('usage: npm run bench:definitions -- FOLDER');
const definitions = readdirSync(manifests)
  .flatMap((file) => loadAll(gunzipSync(readFileSync(join(manifests, file))).toString()) as (Definition | null)[])
  .flatMap((object) => (object?.kind === 'CustomResourceDefinition' ? { object, json: JSON.stringify(object) } : []))
  .sort((a, b) => a.json.length - b.json.length);

async function untilServed(client: Client, path: string): Promise<Buffer> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10)) {
    const { status, bytes } = await client.call('GET', path);
    if (status === 200) return bytes;
  }
  throw new Error(`${path} was never served`);
}

const listOf = ({ spec }: Definition): string =>
  `/apis/${spec.group}/${spec.versions?.find(({ served }) => served)?.name}/${spec.names.plural}`;

async function apply(client: Client, { object, json }: (typeof definitions)[number]): Promise<void> {
  const { status, bytes } = await client.call(
    'PATCH',
    `${DEFINITIONS}/${object.metadata.name}?fieldManager=bench`,
    json,
  );
  if (status !== 201) throw new Error(`${object.metadata.name}: ${status} ${bytes.subarray(0, 300)}`);
  await untilServed(client, listOf(object));
}

/** The longest that a small request on another connection takes during `work`. */
async function longestWait(subject: Subject, work: () => Promise<unknown>): Promise<number> {
  const client = subject.connect();
  const probe = (): Promise<Buffer> => untilServed(client, '/api/v1/namespaces/default');
  await probe();
  let [longest, isDone] = [0, false];
  const working = work().finally(() => {
    isDone = true;
  });
  while (!isDone) {
    const start = performance.now();
    await probe();
    longest = Math.max(longest, performance.now() - start);
    await sleep(1);
  }
  await working;
  return longest;
}

/** What kubectl and Helm ask for, and a list of every resource. */
async function useAll(client: Client): Promise<void> {
  await untilServed(client, '/apis');
  await untilServed(client, '/openapi/v2');
  const index = JSON.parse(String(await untilServed(client, '/openapi/v3'))) as { paths: Record<string, unknown> };
  for (const path of Object.keys(index.paths)) await untilServed(client, `/openapi/v3/${path}`);
  for (const { object } of definitions) await untilServed(client, listOf(object));
}

const measure = (choice: Choice): Promise<Record<string, number>> =>
  Subject.run(choice, async (subject) => {
    let client = subject.connect();
    let start = performance.now();
    for (const definition of definitions.slice(0, -1)) await apply(client, definition);
    const wait = await longestWait(subject, () =>
      Promise.all(definitions.slice(-1).map((each) => apply(client, each))),
    );
    const install = performance.now() - start;
    await useAll(client);
    const peak = subject.megabytes('VmHWM');

    await subject.restart();
    client = subject.connect();
    start = performance.now();
    for (const { object } of definitions) await untilServed(client, listOf(object));
    return {
      'install, ms': install,
      'longest wait during the largest, ms': wait,
      'peak memory, MB': peak,
      'restart until ready, ms': subject.readyMs,
      'restart until all are listed, ms': subject.readyMs + performance.now() - start,
      'memory after the restart, MB': subject.megabytes('VmRSS'),
    };
  });

console.log(`${definitions.length} definitions; the largest is ${definitions.at(-1)?.json.length} bytes of JSON`);
const other = reference();
compare(await measure(keelson()), other && (await measure(other)));
