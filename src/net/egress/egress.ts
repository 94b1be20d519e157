import { Outbound } from '../outbound.ts';
import type { EgressSelections } from './dial.ts';

/** The way to each network. Each proxy has its own connections, since one address can mean two machines. */
export class Egress {
  readonly direct: Outbound = new Outbound();
  /** Nodes, pods and Services. */
  readonly cluster: Outbound;
  /** Webhooks that have a URL. */
  readonly controlplane: Outbound;

  constructor(readonly selections: EgressSelections = {}) {
    const { cluster, controlplane } = selections;
    this.cluster = cluster?.dial ? new Outbound(cluster.dial) : this.direct;
    this.controlplane = controlplane?.dial ? new Outbound(controlplane.dial) : this.direct;
  }

  close(): void {
    for (const outbound of [this.direct, this.cluster, this.controlplane]) outbound.close();
  }
}
