import type { Readable } from 'node:stream';
import type { Destination } from '../contracts/destination.ts';
import type { Environment } from '../contracts/environment.ts';
import type { JsonObject } from '../machinery/json/value.ts';

export interface Location extends Destination {
  /** With its query, already escaped. Absent for a proxy, whose request says it. */
  readonly path?: string;
  /** Throws for an address that the host may not resolve to. */
  admits?(address: string): void;
}

/** A subresource that another server answers. */
export interface Connection<Options = JsonObject> {
  /** `text` is read and has its failures explained, `terminal` and `ports` must be upgrades, and `proxy` passes anything on. */
  readonly carries: 'text' | 'terminal' | 'ports' | 'proxy';
  /** The kind of its options, if not the one that discovery names. */
  readonly optionsKind?: string;
  /** `options` are the query. Returns nothing if there is nothing to read yet, and text itself if this server has it. */
  locate(
    target: { namespace: string; name: string },
    options: Options,
    env: Environment,
  ): Location | Readable | undefined;
}

// The options that a connection gets were decoded against its own kind's schema.
export const defineConnection = <Options>(connection: Connection<Options>): Connection =>
  connection as unknown as Connection;
