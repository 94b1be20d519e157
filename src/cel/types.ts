// biome-ignore format: a table
export type Kind =
  | 'bool' | 'int' | 'uint' | 'double' | 'string' | 'bytes' | 'null' | 'duration' | 'timestamp'
  | 'list' | 'map' | 'object' | 'opaque' | 'type' | 'dyn' | 'parameter' | 'error';

/** A CEL type, whose values are `V` in TypeScript. Two types are the same if their names and parameters are. */
export interface Type<V = unknown> {
  readonly kind: Kind;
  readonly name: string;
  readonly parameters: readonly Type[];
  /** The most characters, bytes, items or entries that a value can have. Cost estimation takes none as 0. */
  readonly maxSize?: number;
  /** The type of an object's field. It is asked on demand, so types may be recursive and cost nothing until used. */
  readonly field?: (name: string) => Type | undefined;
  /** Reading a field runs another expression, and so may throw a Stop. */
  readonly isComputed?: boolean;
  /** Never set; it lets TypeScript derive a function's arguments from its CEL signature. */
  readonly value?: V;
}

export const simple = <V>(kind: Kind, name: string = kind): Type<V> => ({ kind, name, parameters: [] });

export const BOOL = simple<boolean>('bool');
export const INT = simple<bigint>('int');
export const DOUBLE = simple<number>('double');
export const STRING = simple<string>('string');
export const BYTES = simple<Uint8Array>('bytes');
export const NULL = simple<null>('null', 'null_type');
export const DYN = simple('dyn');
/** Fits everywhere, so that one mistake is reported once. */
export const ERROR = simple('error', '!error!');

export const typeParameter = (name: string): Type => simple('parameter', name);
export const A = typeParameter('A');
export const B = typeParameter('B');

export const opaqueType = <V>(name: string): Type<V> => simple('opaque', name);

export const parameterOf = (type: Type, index = 0): Type => type.parameters[index] ?? DYN;

export const isOptional = (type: Type): boolean => type.kind === 'opaque' && type.name === 'optional_type';

export function sameType(left: Type, right: Type): boolean {
  if (left === right) return true;
  if (left.kind !== right.kind || left.name !== right.name) return false;
  return (
    left.parameters.length === right.parameters.length &&
    left.parameters.every((parameter, index) => sameType(parameter, parameterOf(right, index)))
  );
}

/** As compile errors spell it. */
export function formatType({ kind, name, parameters }: Type): string {
  if (kind === 'null' || kind === 'duration' || kind === 'timestamp') return kind;
  return parameters.length === 0 ? name : `${name}(${parameters.map(formatType).join(', ')})`;
}
