import type { FlowSchema, PriorityLevelConfiguration } from '#catalog/types/flowcontrol.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { asObject, type KubeObject } from '../machinery/object.ts';
import { compareText } from '../machinery/text-order.ts';
import type { Family, MetricSource } from '../observability/metrics.ts';
import { thread } from '../turns/pace.ts';
import { type EventLoop, nodeEventLoop } from '../turns/turns.ts';
import { FlowMetrics } from './flow-metrics.ts';
import { type CompiledSchema, FlowTicket } from './flow-ticket.ts';
import { seatLimits } from './lending.ts';
import type { FlowRequest, Limiter, Ticket } from './limiter.ts';
import { compileMatcher, distinguisherOf, type Matcher } from './matching.ts';
import { PriorityLevel, sharesOf } from './priority-level.ts';

/** Its objects are seen as v1, whichever version is served. */
export const flowControlVersion = ({ catalog }: Pick<Environment, 'catalog'>): string =>
  catalog.preferredVersion('flowcontrol.apiserver.k8s.io');
export const SCHEMAS = 'flowschemas';
export const LEVELS = 'prioritylevelconfigurations';
/** There is a schema and a level of each of these names. */
export const MANDATORY: readonly string[] = ['exempt', 'catch-all'];

const OBJECTS_PER_SEAT = 100;

interface Compiled {
  readonly object: FlowSchema;
  readonly matches: Matcher;
  readonly level: PriorityLevel;
  /** Made for its first request, so that a schema that is never used has no series. */
  compiled?: CompiledSchema;
}

/** Sorts requests into priority levels by the flow schemas that are stored. */
export class PriorityAndFairness implements Limiter, MetricSource {
  private readonly loop: EventLoop = nodeEventLoop;
  private readonly metrics = new FlowMetrics();
  private levelsByName = new Map<string, PriorityLevel>();
  /** In order of precedence. Absent after a change, until a request needs them. */
  private schemas: readonly Compiled[] | undefined;

  constructor(
    private readonly env: Pick<Environment, 'views' | 'catalog'>,
    private readonly totalSeats: number,
    /** How many objects a list will go through. */
    private readonly sizeOfList: (request: FlowRequest) => number,
  ) {
    for (const resource of [SCHEMAS, LEVELS])
      env.views.of(flowControlVersion(env), resource).follow(() => {
        this.schemas = undefined;
      });
  }

  enter(request: FlowRequest): Ticket {
    const { user, access } = request;
    const schema = this.classify(request);
    const { object, level } = schema;
    const { name = '', uid = '' } = object.metadata;
    schema.compiled ??= {
      name,
      uid,
      level,
      series: this.metrics.seriesOf(name, level.name),
      turns: thread,
      loop: this.loop,
    };
    const width = access.verb === 'list' ? Math.ceil(this.sizeOfList(request) / OBJECTS_PER_SEAT) : 1;
    const seats = width > 1 ? Math.min(width, level.widestRequest) : 1;
    const distinguisher = distinguisherOf(object.spec, user, access);
    return new FlowTicket(schema.compiled, `${name}/${distinguisher}`, seats, request);
  }

  levels(): PriorityLevel[] {
    this.schemas ??= this.compile();
    return [...this.levelsByName.values()];
  }

  /** To be called at every `LENDING_INTERVAL_MS`. */
  lendSeats(): void {
    const levels = this.levels();
    for (const { demand } of levels) demand.endInterval(this.loop.now());
    for (const [index, limit] of seatLimits(levels).entries()) levels[index]?.limitSeats(limit);
  }

  families(): Family[] {
    return this.metrics.families(this.levels());
  }

  private classify({ user, access }: FlowRequest): Compiled {
    this.schemas ??= this.compile();
    for (const schema of this.schemas) if (schema.matches(user, access)) return schema;
    // Only a user in neither system:authenticated nor system:unauthenticated gets this far.
    return this.schemas.find(({ object }) => object.metadata.name === 'catch-all') as Compiled;
  }

  private compile(): Compiled[] {
    const configurations = this.withMandatory<PriorityLevelConfiguration>(LEVELS);
    const allShares = configurations.reduce((sum, each) => sum + sharesOf(each), 0);
    this.levelsByName = new Map(
      configurations.map((configuration) => {
        const { name = '' } = configuration.metadata;
        const level = this.levelsByName.get(name) ?? new PriorityLevel(name);
        level.configure(
          configuration,
          Math.ceil((this.totalSeats * sharesOf(configuration)) / allShares),
          this.totalSeats,
        );
        return [name, level];
      }),
    );
    return this.withMandatory<FlowSchema>(SCHEMAS)
      .sort(
        (a, b) =>
          a.spec.matchingPrecedence - b.spec.matchingPrecedence ||
          compareText(a.metadata.name ?? '', b.metadata.name ?? ''),
      )
      .flatMap((object) => {
        const level = this.levelsByName.get(object.spec.priorityLevelConfiguration.name);
        return level ? { object, level, matches: compileMatcher(object.spec), compiled: undefined } : [];
      });
  }

  /** A mandatory object counts even between its deletion and its return. */
  private withMandatory<T extends KubeObject>(resource: string): T[] {
    const view = this.env.views.of<T>(flowControlVersion(this.env), resource);
    const missing = MANDATORY.filter((name) => !view.has(name));
    const defaults = missing.length > 0 ? this.env.catalog.bootstrap(resource).map((json) => asObject<T>(json)) : [];
    return [...view.list(), ...defaults.filter(({ metadata }) => missing.includes(metadata.name ?? ''))];
  }
}
