import type { KubernetesEnvironments } from '../cel/index.ts';
import type { Features } from '../releases/features.ts';
import { RuleMetrics } from './rule-metrics.ts';

type Validation = typeof import('./schema/object-validator.ts') & { readonly cel: KubernetesEnvironments };

/** CEL and regular expressions are large, and a server with no custom resources never loads them. */
export class LazyValidation {
  readonly metrics: RuleMetrics = new RuleMetrics();
  private loading: Promise<Validation> | undefined;

  constructor(private readonly features?: Features) {}

  load(): Promise<Validation> {
    this.loading ??= import('./schema/object-validator.ts').then((module) => ({
      ...module,
      cel: module.kubernetesEnvironments(this.features, (seconds) => this.metrics.compilation.observe(seconds)),
    }));
    return this.loading;
  }
}
