// The message openapi.v2.Document, as far as Kubernetes uses it.
import type { JsonObject } from '../../machinery/json/value.ts';
import { type Encoding, securityRequirements } from './encoding.ts';
import {
  choose,
  encodeField,
  type Fields,
  flag,
  framed,
  illustrations,
  inside,
  limits,
  message,
  methods,
  named,
  repeated,
  text,
  type Write,
} from './gnostic.ts';

const nested: Write = choose(() => schema);
const schema: Write = message(
  {
    $ref: [1, text],
    format: [2, text],
    title: [3, text],
    description: [4, text],
    ...limits(6),
    additionalProperties: [21, choose((value) => (typeof value === 'boolean' ? inside(2, flag) : inside(1, schema)))],
    type: [22, inside(1, text)],
    items: [23, inside(1, nested)],
    properties: [25, inside(1, named(nested))],
    ...illustrations(29),
  },
  31,
);

const outsideBody: Fields = { required: [1, flag], in: [2, text], description: [3, text], name: [4, text] };
const parameterByPlace = {
  body: inside(1, message({ name: [2, text], in: [3, text], required: [4, flag], schema: [5, schema] })),
  query: inside(2, inside(3, message({ ...outsideBody, type: [6, text], uniqueItems: [20, flag] }))),
  path: inside(2, inside(4, message({ ...outsideBody, type: [5, text], uniqueItems: [19, flag] }))),
};
const parameter = choose((value) => parameterByPlace[(value as JsonObject).in as keyof typeof parameterByPlace]);
const reference = message({ $ref: [1, text] });
const parameters = repeated(
  choose((value) => ((value as JsonObject).$ref ? inside(2, reference) : inside(1, parameter))),
);

const response = message({ description: [1, text], schema: [2, inside(1, schema)] });
const operation = message(
  {
    tags: [1, repeated(text)],
    description: [3, text],
    operationId: [5, text],
    produces: [6, repeated(text)],
    consumes: [7, repeated(text)],
    parameters: [8, parameters],
    responses: [9, inside(1, named(inside(1, response)))],
    schemes: [10, repeated(text)],
  },
  13,
);
const pathItem = message({ ...methods(2, operation), parameters: [9, parameters] });

const info = message({ title: [1, text], version: [2, text] });
const apiKey = message({ type: [1, text], name: [2, text], in: [3, text], description: [4, text] });
const security = repeated(inside(1, named(inside(1, repeated(text)))));

const ENTRIES = { paths: [2, pathItem], definitions: [1, schema], parameters: [1, parameter] } satisfies Fields;

export const V2_PROTOBUF: Encoding = {
  dialect: 'v2',
  entry(table, name, value, pace) {
    const [number, write] = ENTRIES[table];
    return encodeField(number, named(write), { [name]: value }, pace);
  },
  document: async (heading, tables, pace) => [
    await encodeField(1, text, '2.0', pace),
    await encodeField(2, info, heading.info, pace),
    ...framed(8, tables.paths),
    ...framed(9, tables.definitions),
    ...framed(10, tables.parameters),
    await encodeField(12, security, securityRequirements(heading), pace),
    await encodeField(13, inside(1, named(inside(2, apiKey))), heading.securitySchemes ?? {}, pace),
  ],
};
