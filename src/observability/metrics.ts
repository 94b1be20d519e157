// Series as plain numbers that their users keep hold of. prom-client's build a key from the labels at every
// observation, which is too slow for the path of a request, and loading it would slow the start.

import { createHash } from 'node:crypto';

/** Upstream's buckets for requests, in seconds. */
export const REQUEST_BUCKETS: readonly number[] = [
  0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60,
];

interface Series {
  /** `labels` is empty, or pairs with commas between. */
  expose(name: string, labels: string): string;
}

const sample = (name: string, labels: string, value: number): string => `${name}${labels && `{${labels}}`} ${value}\n`;

/** A counter or a gauge. */
export class Scalar implements Series {
  value = 0;

  expose(name: string, labels: string): string {
    return sample(name, labels, this.value);
  }
}

/** As Go writes a number, since rules match `le` as text. */
const formatBound = (bound: number): string =>
  bound === 0 || (bound >= 1e-4 && bound < 1e6) ? String(bound) : bound.toExponential().replace(/(?<=[+-])\d$/, '0$&');

export class Histogram implements Series {
  private readonly counts: number[];
  private sum = 0;

  constructor(private readonly bounds: readonly number[]) {
    this.counts = new Array<number>(bounds.length + 1).fill(0);
  }

  observe(value: number): void {
    const { bounds, counts } = this;
    let index = 0;
    while (index < bounds.length && value > (bounds[index] as number)) index++;
    counts[index] = (counts[index] as number) + 1;
    this.sum += value;
  }

  expose(name: string, labels: string): string {
    let total = 0;
    const buckets = this.counts.map((count, index) => {
      const bound = this.bounds[index];
      total += count;
      const le = `le="${bound === undefined ? '+Inf' : formatBound(bound)}"`;
      return sample(`${name}_bucket`, labels ? `${labels},${le}` : le, total);
    });
    return buckets.join('') + sample(`${name}_sum`, labels, this.sum) + sample(`${name}_count`, labels, total);
  }
}

export type Labels = Readonly<Record<string, string>>;

/** In place of a name that is not to be shown. */
export const hashLabel = (text: string): string => `sha256:${createHash('sha256').update(text).digest('hex')}`;

const escapeLabel = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');

/** The series of one name. */
export class Family<S extends Series = Series> {
  private readonly series = new Map<string, { labels: Labels; series: S }>();

  constructor(
    readonly name: string,
    private readonly type: 'counter' | 'gauge' | 'histogram',
    private readonly help: string,
    private readonly make: () => S,
  ) {}

  /** Slow: keep the result where it is used often. A series lasts, so no label may be a client's own text. */
  with(labels: Labels = {}): S {
    const key = Object.keys(labels)
      .sort()
      .map((name) => `${name}="${escapeLabel(labels[name] ?? '')}"`)
      .join(',');
    const known = this.series.get(key) ?? { labels, series: this.make() };
    this.series.set(key, known);
    return known.series;
  }

  forget(isGone: (labels: Labels) => boolean): void {
    for (const [key, { labels }] of this.series) if (isGone(labels)) this.series.delete(key);
  }

  /** In Prometheus's text format. */
  *expose(): Generator<string> {
    if (this.series.size > 0) yield `# HELP ${this.name} ${this.help}\n# TYPE ${this.name} ${this.type}\n`;
    for (const [labels, { series }] of this.series) yield series.expose(this.name, labels);
  }
}

export const counter = (name: string, help: string): Family<Scalar> =>
  new Family(name, 'counter', help, () => new Scalar());

export const gauge = (name: string, help: string): Family<Scalar> =>
  new Family(name, 'gauge', help, () => new Scalar());

export const histogram = (name: string, help: string, bounds: readonly number[]): Family<Histogram> =>
  new Family(name, 'histogram', help, () => new Histogram(bounds));

/** A part of the server that has something to show at `/metrics`. */
export interface MetricSource {
  /** Called at each scrape. */
  families(): readonly Family[] | Promise<readonly Family[]>;
  /** Drops the series of resources that are gone. */
  forget?(isGone: (labels: Labels) => boolean): void;
}

/** A server's own is `env.once(metricSources)`. */
export const metricSources = (): Set<MetricSource> => new Set();
