// Joins Go's declarations (order, numbers, presence) with the reference's OpenAPI (list types, enums, defaults).

import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BUILTIN_TYPES, capitalized, elementType, splitTypeName } from '../../src/machinery/schema/builtin-types.ts';
import type { Presence } from '../../src/machinery/schema/schema.ts';
import type { FieldFacts, InlineFacts, PackageFacts, StructFacts } from '../../src/releases/format.ts';
import { type GoField, type GoType, groupNameOf, packageNameOf, readGoPackage } from './go-declarations.ts';
import { definitionOf } from './markers.ts';
import type { OpenApiSchema } from './reference.ts';

const OTHER_FOLDERS = [
  'apimachinery/pkg/apis/meta/v1',
  'apiextensions-apiserver/pkg/apis/apiextensions/v1',
  'kube-aggregator/pkg/apis/apiregistration/v1',
];
/** Types that no kind refers to, and that have no `kind` themselves. */
const OTHER_ROOTS = [
  'meta.v1.WatchEvent',
  'meta.v1.Patch',
  'autoscaling.v1.MetricSpec',
  'autoscaling.v1.MetricStatus',
  'autoscaling.v1.HorizontalPodAutoscalerCondition',
];
const OMITTED_WHEN_EMPTY = new Set(['string', 'boolean', 'int32', 'int64', 'number', 'bytes']);

interface GoPackage {
  apiVersion: string;
  definitionPrefix: string;
  types: Map<string, GoType>;
}

function readGoPackages(sources: string): Map<string, GoPackage> {
  const apiFolders = readdirSync(join(sources, 'api'), { recursive: true, encoding: 'utf8' })
    .filter((path) => /^\w+\/v\d\w*$/.test(path))
    .map((path) => join('api', path));
  const packages = new Map<string, GoPackage>();
  for (const folder of [...apiFolders.sort(), ...OTHER_FOLDERS].map((path) => join(sources, path))) {
    if (!existsSync(join(folder, 'register.go'))) continue;
    const name = packageNameOf(folder);
    packages.set(name, {
      apiVersion: [groupNameOf(folder), splitTypeName(name)[1]].filter(Boolean).join('/'),
      definitionPrefix: `io.k8s.${relative(sources, folder).replaceAll('/', '.')}`,
      types: readGoPackage(folder),
    });
  }
  return packages;
}

/** Collects the facts of every kind, and of every type that a kind can hold. */
export class PackageCollector {
  readonly facts = new Map<string, PackageFacts>();
  private readonly go: Map<string, GoPackage>;

  /** Without a server's `definitions`, they are read from the sources too. */
  constructor(
    sources: string,
    private readonly definitions?: Record<string, OpenApiSchema>,
  ) {
    this.go = readGoPackages(sources);
    const kinds = [...this.go].flatMap(([packageName, { types }]) =>
      [...types]
        .filter(([, type]) => 'fields' in type && type.fields.some((field) => field.type === 'meta.v1.TypeMeta'))
        .map(([name]) => `${packageName}.${name}`),
    );
    for (const root of [...kinds, ...OTHER_ROOTS]) this.collect(root);
  }

  get packagesByApiVersion(): Record<string, string> {
    return Object.fromEntries(
      [...this.go].filter(([name]) => this.facts.has(name)).map(([name, go]) => [go.apiVersion, name]),
    );
  }

  private lookUp(expression: string): GoType {
    const [packageName, name] = splitTypeName(expression);
    const type = this.go.get(packageName)?.types.get(name);
    if (!type) throw new Error(`no declaration of ${expression}`);
    return type;
  }

  /**
   * Returns the expression with aliases resolved. An inlined struct has no OpenAPI definition of its own, so
   * `holder` is that of the struct that inlines it.
   */
  private collect(expression: string, holder?: OpenApiSchema): string {
    if (BUILTIN_TYPES.has(expression)) return expression;
    const element = elementType(expression);
    if (element) return expression.slice(0, -element.length) + this.collect(element);
    const type = this.lookUp(expression);
    if ('underlying' in type && type.alias) return this.collect(type.underlying, holder);

    const [packageName, name] = splitTypeName(expression);
    const { definitionPrefix } = this.go.get(packageName) as GoPackage;
    const facts = this.facts.get(packageName) ?? { definitionPrefix, types: {} };
    this.facts.set(packageName, facts);
    if ('underlying' in type) {
      facts.types[name] ??= { type: this.collect(type.underlying) };
    } else if (!facts.types[name] || holder) {
      const own = this.definitions
        ? this.definitions[`${definitionPrefix}.${name}`]
        : definitionOf(expression, (each) => this.lookUp(each));
      const struct: StructFacts = {
        mapType: own?.['x-kubernetes-map-type'],
        unions: own?.['x-kubernetes-unions'],
        fields: [],
      };
      facts.types[name] = struct;
      struct.fields = type.fields
        .filter(({ tags }) => tags.json !== '-')
        .map((field) => this.member(field, own ?? holder));
    }
    return expression;
  }

  private member(field: GoField, definition: OpenApiSchema | undefined): FieldFacts | InlineFacts {
    const [, number, ...protobufOptions] = field.tags.protobuf?.split(',') ?? [];
    const protobufName = protobufOptions.find((option) => option.startsWith('name='))?.slice('name='.length);
    const [name = protobufName, ...options] = field.tags.json?.split(',') ?? [];
    if (!name && !field.goName)
      return { inline: this.collect(field.type, definition), number: Number(number) || undefined };

    const jsonName = name || (field.goName as string);
    const type = this.collect(field.type);
    const property = definition?.properties?.[jsonName];
    return {
      name: jsonName,
      goName: field.goName === capitalized(jsonName) ? undefined : field.goName,
      type,
      number: Number(number) || undefined,
      presence: this.presence(field, type, options),
      required: definition?.required?.includes(jsonName) || undefined,
      default: property?.default,
      enum: property?.enum ?? property?.items?.enum ?? property?.additionalProperties?.enum,
      listType: property?.['x-kubernetes-list-type'],
      listMapKeys: property?.['x-kubernetes-list-map-keys'],
      mapType: property?.['x-kubernetes-map-type'],
      patchStrategy: field.tags.patchStrategy,
      patchMergeKey: field.tags.patchMergeKey,
    };
  }

  private presence(field: GoField, type: string, options: string[]): Presence {
    if (field.pointer) return options.includes('omitempty') ? 'optional' : 'nullable';
    return options.includes('omitzero') || (options.includes('omitempty') && this.canBeEmpty(type))
      ? 'nonEmpty'
      : 'always';
  }

  /** Go's `omitempty` never omits a struct. */
  private canBeEmpty(expression: string): boolean {
    const builtin = BUILTIN_TYPES.get(expression);
    if (builtin) return OMITTED_WHEN_EMPTY.has(builtin.kind);
    if (elementType(expression)) return true;
    const type = this.lookUp(expression);
    return 'underlying' in type && this.canBeEmpty(type.underlying);
  }
}
