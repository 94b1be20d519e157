import { setTimeout as sleep } from 'node:timers/promises';
import { servingAuthority } from '../config/credentials.ts';
import type { Options } from '../config/options.ts';
import type { Controller, ControllerContext } from '../controllers/controller.ts';
import { CONTROLLER_STAGES } from '../controllers/index.ts';
import { withoutRaces } from '../controllers/keep-reconciled.ts';
import { DefinitionController } from '../crds/controller.ts';
import type { HealthCheck } from '../pipeline/health.ts';
import type { Core } from './core.ts';

/** A shutdown does not wait longer for an etcd that is down. */
const LEAVING_MS = 5000;

/** The work inside the server, from its start to its end. */
export class Controllers {
  readonly health: readonly HealthCheck[];
  private readonly stages: readonly (readonly Controller[])[];
  private readonly unfinished: Set<Controller>;

  constructor(
    private readonly core: Core,
    private readonly context: ControllerContext,
    options: Options,
  ) {
    const { log, signal } = context;
    const [first = [], ...later] = CONTROLLER_STAGES;
    const aggregation: Controller = {
      name: 'apiservice-registration-controller',
      start: (env) => core.aggregator.start(env, log, signal),
    };
    const extensions: Controller = {
      name: 'start-apiextensions-controllers',
      start: async () => new DefinitionController(core.installer, core.registry, log, signal).start(),
    };
    const housekeeping: Controller = {
      name: 'housekeeping',
      async start(env) {
        const { startHousekeeping } = await import('../controllers/housekeeping/index.ts');
        await startHousekeeping({ env, context, rootCa: servingAuthority(options) }, core.resources);
      },
    };
    const elections: Controller = {
      name: 'start-kube-apiserver-coordinated-leader-election-controller',
      start: async (env) => (await import('../controllers/election/index.ts')).holdElections(env, context),
    };
    const last = [extensions];
    if (options.housekeeping) last.push(housekeeping);
    if (core.env.features.has('CoordinatedLeaderElection')) last.push(elections);
    this.stages = [[...first, aggregation], ...later, last];
    this.unfinished = new Set(this.stages.flat());
    this.health = this.stages.flat().map((controller) => ({
      name: `poststarthook/${controller.name}`,
      problem: () => (this.unfinished.has(controller) ? 'not finished' : undefined),
    }));
  }

  async start(): Promise<void> {
    for (const stage of this.stages)
      await Promise.all(stage.map(({ start }) => withoutRaces(() => start(this.core.env, this.context))));
  }

  async listening(): Promise<void> {
    await Promise.all(
      this.stages.flat().map(async (controller) => {
        await controller.listening?.(this.core.env, this.context);
        this.unfinished.delete(controller);
      }),
    );
  }

  async leave(): Promise<void> {
    const left = new AbortController();
    const leaving = Promise.all(this.stages.flat().map(({ leave }) => leave?.(this.core.env, this.context)));
    await Promise.race([leaving, sleep(LEAVING_MS, undefined, { signal: left.signal })]);
    left.abort();
  }
}
