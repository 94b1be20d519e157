// What a server's OpenAPI would say of each struct, read from the markers in Go's comments. For releases without a server.
import type { Json } from '../../src/machinery/json/value.ts';
import { BUILTIN_TYPES, elementType, isEitherType } from '../../src/machinery/schema/builtin-types.ts';
import type { GoField, GoType, Markers } from './go-declarations.ts';
import type { OpenApiSchema } from './reference.ts';

type LookUp = (expression: string) => GoType;

const ZEROS: Readonly<Record<string, Json>> = {
  string: '',
  'types.UID': '',
  bool: false,
  int32: 0,
  int64: 0,
  float64: 0,
};

const valuesOf = (markers: Markers, name: string): string[] =>
  markers.flatMap((each) => (each.startsWith(`${name}=`) ? [each.slice(name.length + 1)] : []));
const optionsOf = ({ tags }: GoField): string[] => tags.json?.split(',') ?? [];
const isInline = (field: GoField): boolean => !field.goName && !optionsOf(field)[0];
const nameOf = (field: GoField): string => optionsOf(field)[0] || (field.goName as string);
const isOptional = (field: GoField): boolean =>
  !field.markers.includes('required') && (field.markers.includes('optional') || optionsOf(field).includes('omitempty'));

/** The declaration of a type that is not built in, a list or a map. */
const declarationOf = (expression: string, lookUp: LookUp): GoType | undefined =>
  BUILTIN_TYPES.has(expression) || elementType(expression) ? undefined : lookUp(expression);

function enumOf(expression: string, lookUp: LookUp): string[] | undefined {
  const type = declarationOf(elementType(expression) ?? expression, lookUp);
  return type && 'constants' in type && type.markers.includes('enum')
    ? [...new Set(type.constants.values())].sort()
    : undefined;
}

/** What decoding leaves in a field that is absent. */
function zeroOf(expression: string, omitsEmpty: boolean, lookUp: LookUp): Json | undefined {
  const type = isEitherType(expression) ? undefined : declarationOf(expression, lookUp);
  if (!type) return omitsEmpty ? undefined : ZEROS[expression];
  return 'fields' in type ? {} : zeroOf(type.underlying, omitsEmpty, lookUp);
}

function defaultOf(field: GoField, lookUp: LookUp): Json | undefined {
  const [text] = valuesOf(field.markers, 'default');
  if (text === undefined)
    return field.pointer ? undefined : zeroOf(field.type, optionsOf(field).includes('omitempty'), lookUp);
  const constant = /^ref\((\w+)\)$/.exec(text)?.[1];
  if (!constant) return JSON.parse(text) as Json;
  const type = lookUp(field.type);
  return 'constants' in type ? type.constants.get(constant) : undefined;
}

function propertyOf(field: GoField, lookUp: LookUp): OpenApiSchema {
  const keys = valuesOf(field.markers, 'listMapKey');
  const [mapType] = [...valuesOf(field.markers, 'mapType'), ...valuesOf(field.markers, 'structType')];
  return {
    default: defaultOf(field, lookUp),
    enum: enumOf(field.type, lookUp),
    'x-kubernetes-list-type': valuesOf(field.markers, 'listType')[0],
    'x-kubernetes-list-map-keys': keys.length > 0 ? keys : undefined,
    'x-kubernetes-map-type': mapType,
  } as OpenApiSchema;
}

function unionOf(fields: GoField[]): Json {
  const discriminator = fields.find(({ markers }) => markers.includes('unionDiscriminator'));
  const members = fields.filter((field) => field !== discriminator).map((field) => [nameOf(field), field.goName]);
  return {
    ...(discriminator && { discriminator: nameOf(discriminator) }),
    'fields-to-discriminateBy': Object.fromEntries(members.sort(([a = ''], [b = '']) => (a < b ? -1 : 1))),
  };
}

export function definitionOf(expression: string, lookUp: LookUp): OpenApiSchema | undefined {
  const type = lookUp(expression);
  if (!('fields' in type)) return undefined;
  const own = type.fields.filter((field) => !isInline(field) && field.tags.json !== '-');
  return {
    properties: Object.fromEntries(own.map((field) => [nameOf(field), propertyOf(field, lookUp)])),
    required: own.filter((field) => !isOptional(field)).map(nameOf),
    'x-kubernetes-map-type': valuesOf(type.markers, 'structType')[0] as OpenApiSchema['x-kubernetes-map-type'],
    'x-kubernetes-unions': type.markers.includes('union') ? [unionOf(own)] : undefined,
  };
}
