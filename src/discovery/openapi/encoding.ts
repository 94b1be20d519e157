import { stringify } from '../../machinery/json/stringify.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import type { Pace } from '../../turns/pace.ts';
import type { Dialect } from './definitions.ts';
import type { Table } from './remote.ts';

/** The encoded entries of each table, in order. */
export type Tables = Record<Table, Uint8Array[]>;

export interface Heading {
  info: JsonObject;
  /** Absent from the v3 documents of custom resources. */
  securitySchemes?: JsonObject;
}

/** One way to write a document. Entries are encoded apart, so that a new document can reuse those of the last. */
export interface Encoding {
  readonly dialect: Dialect;
  entry(table: Table, name: string, value: JsonObject, pace: Pace): Uint8Array | Promise<Uint8Array>;
  /** The pieces of the whole document. */
  document(heading: Heading, tables: Tables, pace: Pace): Uint8Array[] | Promise<Uint8Array[]>;
}

export const securityRequirements = ({ securitySchemes = {} }: Heading): JsonObject[] =>
  Object.keys(securitySchemes).map((name) => ({ [name]: [] }));

// Each entry brings the comma that goes before it.
const entry = (_table: Table, name: string, value: JsonObject) =>
  Buffer.from(`,${stringify(name)}:${stringify(value)}`);
const members = (entries: Uint8Array[]) => entries.map((bytes, index) => (index === 0 ? bytes.subarray(1) : bytes));

export const V2_JSON: Encoding = {
  dialect: 'v2',
  entry,
  document: (heading, tables) => [
    Buffer.from(`{"swagger":"2.0","info":${stringify(heading.info)},"paths":{`),
    ...members(tables.paths),
    Buffer.from('},"definitions":{'),
    ...members(tables.definitions),
    Buffer.from('},"parameters":{'),
    ...members(tables.parameters),
    Buffer.from(`},"securityDefinitions":${stringify(heading.securitySchemes ?? {})},`),
    Buffer.from(`"security":${stringify(securityRequirements(heading))}}`),
  ],
};

export const V3_JSON: Encoding = {
  dialect: 'v3',
  entry,
  document({ info, securitySchemes }, { paths, definitions }) {
    const hasSchemas = definitions.length > 0;
    const security = securitySchemes && `${hasSchemas ? ',' : ''}"securitySchemes":${stringify(securitySchemes)}`;
    return [
      Buffer.from(`{"openapi":"3.0.0","info":${stringify(info)},"paths":{`),
      ...members(paths),
      Buffer.from('},"components":{'),
      ...(hasSchemas ? [Buffer.from('"schemas":{'), ...members(definitions), Buffer.from('}')] : []),
      Buffer.from(`${security ?? ''}}}`),
    ];
  },
};
