// The checks of an operator. Each operator installs the definition at $DEFINITION, and then for each Widget:
// - keeps a ConfigMap of its name, which it owns, with its message;
// - sets status.observedGeneration;
// - holds it with a finalizer until it has copied the message to the ConfigMap NAME-last.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, withCluster } from './cluster.ts';
import { Program } from './programs.ts';
import type { Result, Suite } from './suite.ts';

const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const WIDGET = `${WIDGETS}/sign`;
const CHILD = '/api/v1/namespaces/default/configmaps/sign';
const FINALIZER = 'example.com/last-message';
/** The controller manager looks for new kinds every 30 seconds. */
const PATIENCE_MS = 90_000;

interface Stored {
  readonly metadata: { uid: string; finalizers?: string[]; ownerReferences?: Record<string, unknown>[] };
  readonly data?: { message?: string };
  readonly status?: { observedGeneration?: number };
}

class Trial {
  operator: Program;

  constructor(
    private readonly cluster: Cluster,
    private readonly command: readonly string[],
  ) {
    this.operator = this.start();
  }

  async send(method: string, path: string, body?: object): Promise<void> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    await this.cluster.admin.must(method, path, body, { 'content-type': type });
  }

  /** Absent only if the server says that it is not found. */
  async get(path: string): Promise<Stored | undefined> {
    const { status, bytes } = await this.cluster.admin.call('GET', path);
    if (status === 404) return undefined;
    assert.equal(status, 200, String(bytes));
    return JSON.parse(String(bytes));
  }

  /** Waits until `pick` gives `expected` for what is at `path`. */
  async until(path: string, pick: (stored: Stored | undefined) => unknown, expected: unknown): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
      try {
        return assert.deepEqual(pick(await this.get(path)), expected);
      } catch (error) {
        if (Date.now() > deadline || !this.operator.isRunning) throw error;
      }
    }
  }

  async whileStopped(work: () => Promise<void>): Promise<void> {
    await this[Symbol.asyncDispose]();
    await work();
    this.operator = this.start();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.operator[Symbol.asyncDispose]();
  }

  /** Other variables could name a proxy or another cluster. */
  private start(): Program {
    const DEFINITION = join(import.meta.dirname, 'widgets.json');
    return new Program(this.command, {
      env: { PATH: process.env.PATH, KUBECONFIG: this.cluster.kubeconfig, DEFINITION },
    });
  }
}

const exists = (stored: Stored | undefined): boolean => stored !== undefined;
const message = (child: Stored | undefined): unknown => child?.data?.message;
const observed = (widget: Stored | undefined): unknown => widget?.status?.observedGeneration;

/** Each starts from what the one before left. */
const CHECKS: Record<string, (t: Trial) => Promise<void>> = {
  'installs its definition': (t) => t.until(WIDGETS, exists, true),

  async 'gives a new Widget a child'(t) {
    const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'sign' } };
    await t.send('POST', WIDGETS, { ...widget, spec: { message: 'open' } });
    await t.until(CHILD, message, 'open');
  },

  async 'makes the Widget its controller'(t) {
    const owners = (await t.get(CHILD))?.metadata.ownerReferences?.map(({ uid, controller }) => ({ uid, controller }));
    assert.deepEqual(owners, [{ uid: (await t.get(WIDGET))?.metadata.uid, controller: true }]);
  },

  'writes the status': (t) => t.until(WIDGET, observed, 1),

  'adds its finalizer': (t) => t.until(WIDGET, (widget) => widget?.metadata.finalizers, [FINALIZER]),

  async 'follows a change of the Widget'(t) {
    await t.send('PATCH', WIDGET, { spec: { message: 'back soon' } });
    await t.until(CHILD, message, 'back soon');
    await t.until(WIDGET, observed, 2);
  },

  async 'replaces a deleted child'(t) {
    await t.send('DELETE', CHILD);
    await t.until(CHILD, message, 'back soon');
  },

  async 'catches up after a restart'(t) {
    await t.whileStopped(() => t.send('PATCH', WIDGET, { spec: { message: 'closed' } }));
    await t.until(CHILD, message, 'closed');
    await t.until(WIDGET, observed, 3);
  },

  async 'finalizes a deleted Widget'(t) {
    await t.send('DELETE', WIDGET);
    await t.until(WIDGET, exists, false);
    assert.equal(message(await t.get(`${CHILD}-last`)), 'closed');
  },

  'leaves the child to the garbage collector': (t) => t.until(CHILD, exists, false),
};

async function check(cluster: Cluster, command: readonly string[]): Promise<Result[]> {
  await using trial = new Trial(cluster, command);
  const results: Result[] = [];
  for (const [name, run] of Object.entries(CHECKS)) {
    try {
      await run(trial);
      assert(trial.operator.isRunning, 'the operator has exited');
      results.push({ name });
    } catch (error) {
      return [...results, { name, failure: `${error}\n${trial.operator.lastOutput}` }];
    }
  }
  return results;
}

/** `build` resolves to the operator's command. */
export const operatorSuite = (build: () => Promise<readonly string[]>): Suite => ({
  floor: 10,
  async run(server) {
    const command = await build();
    return withCluster(server, (cluster) => check(cluster, command));
  },
});
