import { hostname } from 'node:os';
import { identityOf } from '../controllers/identity-lease.ts';
import { counter, type Family, gauge, hashLabel, type MetricSource } from '../observability/metrics.ts';

/** The reloads of --authentication-config and --authorization-config. */
export class ReloadMetrics implements MetricSource {
  private readonly all: Family[] = [];

  /** Gives what to tell of each reload of that file. */
  of(file: 'authentication' | 'authorization'): (hasSucceeded: boolean) => void {
    const prefix = `apiserver_${file}_config_controller_automatic`;
    const total = counter(`${prefix}_reloads_total`, `Changes to the ${file} configuration, by the result.`);
    const last = gauge(`${prefix}_reload_last_timestamp_seconds`, 'When a reload last had that result.');
    this.all.push(total, last);
    return (hasSucceeded) => {
      const labels = {
        status: hasSucceeded ? 'success' : 'failure',
        apiserver_id_hash: hashLabel(identityOf(hostname())),
      };
      total.with(labels).value++;
      last.with(labels).value = Date.now() / 1000;
    };
  }

  families(): Family[] {
    return this.all;
  }
}
