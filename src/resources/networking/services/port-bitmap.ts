import { randomInt } from 'node:crypto';
import type { RangeAllocation, Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Transaction, View } from '../../../contracts/views.ts';
import { nodePortsOf, takesHealthCheckPort } from '../../../kinds/service-types.ts';

const NAME = 'servicenodeports';

export const heldPorts = (spec: ServiceSpec): number[] => [
  ...nodePortsOf(spec),
  ...(takesHealthCheckPort(spec) && spec.healthCheckNodePort ? [spec.healthCheckNodePort] : []),
];

/**
 * The node ports that are held, as one transaction sees them. It is stored as kube-apiserver stores it: a big-endian
 * number whose lowest bit is the first port of the range.
 */
export class PortBitmap {
  readonly range: string;
  private readonly first: number;
  private readonly size: number;
  /** Lowest byte first. */
  private readonly bytes: Buffer;
  private readonly view: View<RangeAllocation>;
  private readonly stored: RangeAllocation | undefined;

  /** One that was stored for another range is made anew from the Services, as it is with `rebuild`. */
  constructor(
    { settings, views }: Environment,
    private readonly transaction: Transaction,
    rebuild = false,
  ) {
    const { first, last } = settings.nodePortRange;
    this.range = `${first}-${last}`;
    this.first = first;
    this.size = last - first + 1;
    this.bytes = Buffer.alloc(Math.ceil(this.size / 8));
    this.view = views.hidden('ranges', 'v1', 'RangeAllocation');
    this.stored = transaction.read(this.view, NAME);
    if (this.stored?.range === this.range && !rebuild) {
      Buffer.from(this.stored.data ?? '', 'base64')
        .reverse()
        .copy(this.bytes);
    } else {
      for (const { spec } of views.of<Service>('v1', 'services').list()) {
        for (const port of heldPorts(spec)) this.set(port, true);
      }
    }
  }

  covers(port: number): boolean {
    return port >= this.first && port < this.first + this.size;
  }

  has(port: number): boolean {
    const offset = port - this.first;
    return this.covers(port) && (this.bytes.readUInt8(offset >> 3) & (1 << (offset & 7))) !== 0;
  }

  set(port: number, isHeld: boolean): void {
    if (!this.covers(port) || this.has(port) === isHeld) return;
    const offset = port - this.first;
    this.bytes.writeUInt8(this.bytes.readUInt8(offset >> 3) ^ (1 << (offset & 7)), offset >> 3);
  }

  /** The lowest ports are left, for as long as can be, to those who name theirs. */
  findFree(): number | undefined {
    const lower = this.size <= 16 ? 0 : Math.min(Math.max(this.size >> 5, 16), 128);
    return this.findAmong(this.first + lower, this.size - lower) ?? this.findAmong(this.first, lower);
  }

  save(): void {
    const used = this.bytes.subarray(0, this.bytes.findLastIndex((byte) => byte !== 0) + 1);
    const data = Buffer.from(used).reverse().toString('base64');
    const { range, stored } = this;
    if (stored?.range === range && (stored.data ?? '') === data) return;
    this.transaction.put(this.view, { metadata: stored?.metadata ?? {}, range, data }, { key: NAME });
  }

  private findAmong(first: number, count: number): number | undefined {
    const start = count > 0 ? randomInt(count) : 0;
    for (let step = 0; step < count; step++) {
      const port = first + ((start + step) % count);
      if (!this.has(port)) return port;
    }
    return undefined;
  }
}
