import type { Service, ServicePort } from '#catalog/types/core.v1.ts';
import {
  isGivenNodePorts,
  nodePortsOf,
  takesHealthCheckPort,
  takesNodePorts,
} from '../../../kind-helpers/service-types.ts';
import { internalError, unclassified } from '../../../machinery/errors/status-error.ts';
import { Check } from '../../../machinery/validation/check.ts';
import type { Write } from '../../../registry/definition.ts';
import { heldPorts, PortBitmap } from './port-bitmap.ts';

/** A dry run counts up from the highest port that it has taken, or else from here, outside the usual range. */
const DRY_RUN_PORT = 32768;

/** The ports that one write takes and gives back. A write that does neither never touches the bitmap. */
class PortChanges {
  private loaded: PortBitmap | undefined;
  private readonly pretended = new Set<number>();
  private highest: number | undefined;

  constructor(private readonly write: Write) {}

  /** Returns why not, if it cannot. A dry run does not ask whether a port is in the range. */
  take(port: number): string | undefined {
    const { bitmap } = this;
    if (bitmap.has(port) || this.pretended.has(port)) return 'provided port is already allocated';
    if (this.write.dryRun) {
      this.pretended.add(port);
      this.highest = Math.max(this.highest ?? 0, port);
    } else if (bitmap.covers(port)) bitmap.set(port, true);
    else return `provided port is not in the valid range. The range of valid ports is ${bitmap.range}`;
    return undefined;
  }

  /** `what` is for the message if there is none. */
  takeAny(what: string): number {
    const port = this.write.dryRun ? this.nextPretended() : this.bitmap.findFree();
    if (port === undefined) throw internalError(`failed to allocate a ${what}: range is full`);
    this.take(port);
    return port;
  }

  settle(released: readonly number[]): void {
    for (const port of released) this.bitmap.set(port, false);
    this.loaded?.save();
  }

  private nextPretended(): number {
    let port = (this.highest ?? DRY_RUN_PORT) + 1;
    while (this.bitmap.has(port)) port++;
    return port;
  }

  private get bitmap(): PortBitmap {
    this.loaded ??= new PortBitmap(this.write.env, this.write.transaction);
    return this.loaded;
  }
}

function takeNamed({ metadata }: Service, index: number, nodePort: number, changes: PortChanges): void {
  const problem = changes.take(nodePort);
  if (!problem) return;
  const check = Check.root().at(`spec.ports[${index}].nodePort`);
  check.invalid(nodePort, problem);
  throw check.toError('', 'Service', metadata.name ?? '');
}

const portsToServe = ({ spec }: Service): [number, ServicePort][] =>
  [...(spec.ports ?? []).entries()].filter(([, { nodePort }]) => nodePort || isGivenNodePorts(spec));

/** Ports of one number share a node port, unless they name different ones. */
function allocateOnCreate(service: Service, changes: PortChanges): void {
  const entries = portsToServe(service);
  const firstNamed = new Map<number, number | undefined>();
  for (const [, { port, nodePort }] of entries) firstNamed.set(port, firstNamed.get(port) ?? nodePort);
  const shared = new Map<number, number>();
  for (const [index, entry] of entries) {
    const known = shared.get(entry.port);
    const named = entry.nodePort ?? known ?? firstNamed.get(entry.port);
    if (named && named !== known) takeNamed(service, index, named, changes);
    entry.nodePort = named ?? changes.takeAny('nodePort');
    shared.set(entry.port, known ?? entry.nodePort);
  }
}

function allocateOnUpdate(service: Service, old: Service, changes: PortChanges): void {
  const owned = new Set(nodePortsOf(old.spec));
  const seen = new Set<string>();
  for (const [index, entry] of portsToServe(service)) {
    if (entry.nodePort && !owned.has(entry.nodePort)) {
      takeNamed(service, index, entry.nodePort, changes);
      owned.add(entry.nodePort);
    }
    entry.nodePort ??= changes.takeAny('nodePort');
    const key = `{${entry.protocol} ${entry.nodePort}}`;
    if (seen.has(key)) throw unclassified(`duplicate nodePort: ${key}`);
    seen.add(key);
  }
}

export function allocateNodePorts(service: Service, old: Service | undefined, write: Write): void {
  const { spec } = service;
  const changes = new PortChanges(write);
  if (takesNodePorts(spec)) {
    if (old) allocateOnUpdate(service, old, changes);
    else allocateOnCreate(service, changes);
  }
  if (takesHealthCheckPort(spec) && !(old && takesHealthCheckPort(old.spec))) {
    const named = spec.healthCheckNodePort;
    const problem = named && changes.take(named);
    if (problem) throw internalError(`failed to allocate requested HealthCheck NodePort ${named}: ${problem}`);
    spec.healthCheckNodePort ??= changes.takeAny('HealthCheck NodePort 0');
  }
  const kept = new Set(heldPorts(spec));
  changes.settle(old ? heldPorts(old.spec).filter((port) => !kept.has(port)) : []);
}

export const releaseNodePorts = ({ spec }: Service, write: Write): void =>
  new PortChanges(write).settle(heldPorts(spec));
