import type { Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Transaction } from '../../../contracts/views.ts';
import { nodePortsOf, takesHealthCheckPort } from '../../../kind-helpers/service-types.ts';
import { StoredBitmap } from './stored-bitmap.ts';

export const heldPorts = (spec: ServiceSpec): number[] => [
  ...nodePortsOf(spec),
  ...(takesHealthCheckPort(spec) && spec.healthCheckNodePort ? [spec.healthCheckNodePort] : []),
];

/** The node ports that are held, as one transaction sees them. The lowest bit is the first port of the range. */
export class PortBitmap {
  readonly range: string;
  private readonly first: number;
  private readonly bits: StoredBitmap;

  /** One that was stored for another range is made anew from the Services. */
  constructor(
    private readonly env: Environment,
    transaction: Transaction,
  ) {
    const { settings, views } = env;
    const { first, last } = settings.nodePortRange;
    const size = last - first + 1;
    const reserved = size <= 16 ? 0 : Math.min(Math.max(size >> 5, 16), 128);
    this.range = `${first}-${last}`;
    this.first = first;
    const shape = { name: 'servicenodeports', range: this.range, size, reserved };
    this.bits = new StoredBitmap(views, transaction, shape);
    if (this.bits.isNew) this.repair();
  }

  /** Holds the ports of every Service. Returns the ports that are held for none. */
  repair(): number[] {
    const used = new Set(
      this.env.views
        .of<Service>('v1', 'services')
        .list()
        .flatMap(({ spec }) => heldPorts(spec)),
    );
    for (const port of used) this.set(port, true);
    return [...this.bits.held()].map((offset) => this.first + offset).filter((port) => !used.has(port));
  }

  covers(port: number): boolean {
    return this.bits.covers(port - this.first);
  }

  has(port: number): boolean {
    return this.bits.has(port - this.first);
  }

  set(port: number, isHeld: boolean): void {
    this.bits.set(port - this.first, isHeld);
  }

  findFree(): number | undefined {
    const offset = this.bits.findFree();
    return offset === undefined ? undefined : this.first + offset;
  }

  save(): void {
    this.bits.save();
  }
}
