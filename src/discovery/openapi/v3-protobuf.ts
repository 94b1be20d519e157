// The message openapi.v3.Document, as far as Kubernetes uses it.
import type { JsonObject } from '../../machinery/json/value.ts';
import type { Encoding } from './encoding.ts';
import {
  choose,
  double,
  encodeField,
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

/** The format has no room for a default that is a list or an object. */
const defaultValue = choose((value) => {
  if (typeof value === 'object') return message({});
  if (typeof value === 'string') return inside(3, text);
  return typeof value === 'boolean' ? inside(2, flag) : inside(1, double);
});

const reference = message({ $ref: [1, text] });
const schemaOrReference: Write = choose((value) =>
  (value as JsonObject).$ref ? inside(2, reference) : inside(1, schema),
);
const schema: Write = message(
  {
    nullable: [1, flag],
    ...illustrations(6),
    title: [9, text],
    ...limits(10),
    type: [25, text],
    allOf: [26, repeated(schemaOrReference)],
    oneOf: [27, repeated(schemaOrReference)],
    anyOf: [28, repeated(schemaOrReference)],
    not: [29, choose(() => schema)],
    items: [30, inside(1, schemaOrReference)],
    properties: [31, inside(1, named(schemaOrReference))],
    additionalProperties: [
      32,
      choose((value) => (typeof value === 'boolean' ? inside(2, flag) : inside(1, schemaOrReference))),
    ],
    default: [33, defaultValue],
    description: [34, text],
    format: [35, text],
  },
  36,
);

const parameter = message({
  name: [1, text],
  in: [2, text],
  description: [3, text],
  required: [4, flag],
  schema: [10, schemaOrReference],
});
const parameters = repeated(inside(1, parameter));
const content = inside(1, named(message({ schema: [1, schemaOrReference] })));
const response = message({ description: [1, text], content: [3, content] });
const operation = message(
  {
    tags: [1, repeated(text)],
    description: [3, text],
    operationId: [5, text],
    parameters: [6, parameters],
    requestBody: [7, inside(1, message({ content: [2, content], required: [3, flag] }))],
    responses: [8, inside(2, named(inside(1, response)))],
  },
  13,
);
const pathItem = message({ ...methods(4, operation), parameters: [13, parameters] });

const info = message({ title: [1, text], version: [6, text] });
const securityScheme = message({ type: [1, text], description: [2, text], name: [3, text], in: [4, text] });

export const V3_PROTOBUF: Encoding = {
  dialect: 'v3',
  entry: (table, name, value, pace) =>
    encodeField(1, named(table === 'paths' ? pathItem : schemaOrReference), { [name]: value }, pace),
  async document(heading, { paths, definitions }, pace) {
    const components = definitions.length > 0 ? framed(1, definitions) : [];
    if (heading.securitySchemes) {
      components.push(await encodeField(7, inside(1, named(inside(1, securityScheme))), heading.securitySchemes, pace));
    }
    return [
      await encodeField(1, text, '3.0.0', pace),
      await encodeField(2, info, heading.info, pace),
      ...framed(4, paths),
      ...framed(5, components),
    ];
  },
};
