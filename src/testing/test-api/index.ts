// Serves the kit as the objects of keelson.test/v1, so that a test in any language can use it.
import type { View } from '../../contracts/views.ts';
import type { ApiRequest } from '../../endpoints/api-request.ts';
import { badRequest, messageOf, quote } from '../../machinery/errors/status-error.ts';
import type { Exchange } from '../../net/exchange.ts';
import type { Router } from '../../pipeline/router.ts';
import type { Fault, PodScript, RequestFilter, Snapshot } from '../api.ts';
import { WRITES } from '../check-filter.ts';
import { checkScript } from '../check-script.ts';
import { userNameOf } from '../identity.ts';
import type { Kit } from '../kit.ts';
import { requireKnownKeys } from '../known-keys.ts';
import { TEST_VERSION } from './group.ts';
import { FAULT, POD_SCRIPT, REQUEST_REVIEW, RESTORE, SNAPSHOT } from './kinds.ts';
import { resourceFor, type TestObject } from './serve-kind.ts';

/** A suite makes one for each test, and nobody deletes them. */
const RESTORES_KEPT = 100;

type Review = RequestFilter & { clear?: boolean };

interface Active {
  readonly hits: number;
  remove(): void;
}

export class TestApi {
  private readonly snapshots = new Map<string, Snapshot>();
  /** The end of what the objects so far have caused. */
  private work: Promise<unknown> = Promise.resolve();

  private constructor(private readonly kit: Kit) {}

  static async serve(kit: Kit): Promise<TestApi> {
    const api = new TestApi(kit);
    api.install();
    // Those in a data folder are of a server that has stopped.
    for (const resource of ['faults', 'podscripts', 'snapshots', 'restores']) api.deleteAll(resource);
    await api.work;
    api.keepActive<Fault>('faults', (spec, onHit) => kit.addFault(spec, onHit));
    api.keepActive<PodScript>('podscripts', (spec, onHit) => kit.addScript(spec, onHit));
    api.followSnapshots();
    kit.interceptor.routeOwn = (request, router) => api.route(request, router);
    return api;
  }

  deleteAll(resource: string): void {
    const view = this.view(resource);
    for (const name of view.keys())
      this.later(() => this.kit.server.core.env.client.transact((transaction) => transaction.delete(view, name)));
  }

  private view<Spec>(resource: string): View<TestObject<Spec>> {
    return this.kit.server.core.resources.of(TEST_VERSION, resource);
  }

  private later(work: () => Promise<unknown>): void {
    this.work = this.work.then(work, work);
    this.work.catch(() => {});
  }

  private install(): void {
    const { kit } = this;
    const { core } = kit.server;
    core.resources.replace(
      [],
      [
        resourceFor<Fault>(core, FAULT, { checkSpec: (spec) => kit.checkFault(spec) }),
        resourceFor<PodScript>(core, POD_SCRIPT, { checkSpec: (spec) => kit.simulation && checkScript(spec) }),
        resourceFor(core, SNAPSHOT, {
          checkSpec(spec) {
            if (Object.keys(spec).length > 0) throw new TypeError('a Snapshot has no spec');
            if (core.resources.isShared) throw new TypeError('a server on etcd cannot take snapshots');
          },
        }),
        resourceFor<{ snapshot?: string }>(core, RESTORE, {
          checkSpec: (spec, isUpdate) => {
            requireKnownKeys('a Restore', spec, ['snapshot']);
            if (isUpdate) throw new TypeError('a Restore happens once, when it is created');
            if (!this.snapshots.has(spec.snapshot ?? ''))
              throw new TypeError(`there is no Snapshot ${quote(spec.snapshot ?? '')}`);
          },
        }),
        resourceFor<Review>(core, REQUEST_REVIEW, {
          action: { run: (review, { dryRun }) => ({ ...review, status: this.review(review.spec ?? {}, dryRun) }) },
        }),
      ],
    );
  }

  private review({ clear, ...filter }: Review, dryRun: boolean): object {
    const { kit } = this;
    try {
      const { serviceAccount, user = serviceAccount && userNameOf({ serviceAccount }) } = filter;
      const status = {
        requests: kit.requests(filter),
        timeline: kit.timeline(filter),
        rules: user ? kit.rulesFor(user) : undefined,
      };
      if (clear === true && !dryRun) kit.interceptor.record.clear();
      return status;
    } catch (error) {
      throw error instanceof TypeError ? badRequest(messageOf(error)) : error;
    }
  }

  /** Each object is in force while it exists, and its status counts its hits. A change of its spec starts it anew. */
  private keepActive<Spec>(resource: string, activate: (spec: Spec, onHit: () => void) => Active): void {
    const view = this.view<Spec>(resource);
    const active = new Map<string, Active>();
    const unwritten = new Set<string>();
    const writeHits = (name: string): void => {
      if (unwritten.size === unwritten.add(name).size) return;
      this.later(() =>
        this.kit.server.core.env.client.transact((transaction) => {
          unwritten.delete(name);
          const object = transaction.read(view, name);
          if (object) transaction.put(view, { ...object, status: { hits: active.get(name)?.hits ?? 0 } });
        }),
      );
    };
    view.follow((current, previous) => {
      const name = (current ?? previous)?.metadata.name ?? '';
      if (current?.metadata.generation === previous?.metadata.generation) return;
      active.get(name)?.remove();
      active.delete(name);
      if (!current) return;
      active.set(
        name,
        activate(current.spec as Spec, () => writeHits(name)),
      );
      writeHits(name);
    });
  }

  private followSnapshots(): void {
    const { kit, snapshots } = this;
    this.view('snapshots').follow((current, previous) => {
      const name = (current ?? previous)?.metadata.name ?? '';
      if (!current || !previous)
        this.later(async () => (current ? snapshots.set(name, await kit.snapshot()) : snapshots.delete(name)));
    });
    const restores = this.view<{ snapshot: string }>('restores');
    const names: string[] = [];
    restores.follow((current, previous) => {
      if (!current || previous) return;
      const snapshot = snapshots.get(current.spec?.snapshot ?? '');
      const oldest = names.push(current.metadata.name ?? '') > RESTORES_KEPT ? names.shift() : undefined;
      if (oldest && !names.includes(oldest))
        this.later(() => kit.server.core.env.client.transact((transaction) => transaction.delete(restores, oldest)));
      if (snapshot) this.later(() => kit.restore(snapshot));
    });
  }

  /** A write is answered only once it has had its effect, and a read sees every hit so far. */
  private async route(request: ApiRequest, router: Router): Promise<void> {
    const { exchange, access } = request;
    await this.work.catch(() => {});
    if (!WRITES.includes(access.verb)) return router.handle(request);
    const before = this.work;
    let answer: Parameters<Exchange['send']> | undefined;
    const holding: Partial<Exchange> = {
      send(...parts) {
        answer = parts;
      },
      open: (status, headers) => exchange.open(status, headers),
    };
    Object.assign(request, { exchange: Object.assign(Object.create(exchange), holding) });
    try {
      await router.handle(request);
    } finally {
      Object.assign(request, { exchange });
      if (answer && request.trace.isTimedOut) exchange.send(...answer);
    }
    if (this.work !== before) await this.work;
    if (answer) exchange.send(...answer);
  }
}
