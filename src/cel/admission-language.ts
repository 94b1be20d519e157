// CEL as admission policies and the match conditions of webhooks see it.

import type { Features } from '../releases/features.ts';
import type { Environment } from './environment.ts';
import { kubernetesEnvironments } from './kubernetes.ts';
import { AUTHORIZER, authorizer } from './library/authorizer.ts';
import { mutation } from './library/mutation.ts';
import type { Program } from './program.ts';
import { BOOL, DYN, INT, STRING, sameType, type Type } from './types.ts';
import { listOf, mapOf, objectType } from './values/collections.ts';
import { TIMESTAMP } from './values/time.ts';

export interface Scope {
  readonly hasParams?: boolean;
  readonly hasAuthorizer?: boolean;
  /** It can build the objects and patches of a mutating policy. */
  readonly hasPatchTypes?: boolean;
  /** The types of a policy's variables. Without them there is no `variables`. */
  readonly variables?: ReadonlyMap<string, Type>;
}

export interface Uncompiled {
  readonly ok: false;
  readonly error: string;
  /** Kubernetes blames itself for a bad constant that it finds only when it plans the run. */
  readonly isInternal?: boolean;
}

function struct(name: string, strings: readonly string[], others: Record<string, Type> = {}): Type {
  const fields = new Map([...strings.map((field): [string, Type] => [field, STRING]), ...Object.entries(others)]);
  return objectType(`kubernetes.${name}`, (field) => fields.get(field === '__namespace__' ? 'namespace' : field));
}

function requestType(): Type {
  const kind = struct('GroupVersionKind', ['group', 'version', 'kind']);
  const resource = struct('GroupVersionResource', ['group', 'version', 'resource']);
  const userInfo = struct('UserInfo', ['username', 'uid'], {
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  });
  return struct('AdmissionRequest', ['subResource', 'requestSubResource', 'name', 'namespace', 'operation'], {
    kind,
    resource,
    requestKind: kind,
    requestResource: resource,
    userInfo,
    dryRun: BOOL,
    options: DYN,
  });
}

function namespaceType(): Type {
  const condition = struct('NamespaceCondition', ['status', 'type', 'message', 'reason'], {
    lastTransitionTime: TIMESTAMP,
  });
  return struct('Namespace', [], {
    metadata: struct('NamespaceMetadata', ['name', 'generateName', 'namespace', 'UID', 'resourceVersion'], {
      labels: mapOf(STRING, STRING),
      annotations: mapOf(STRING, STRING),
      creationTimestamp: TIMESTAMP,
      deletionTimestamp: TIMESTAMP,
      deletionGracePeriodSeconds: INT,
      generation: INT,
      finalizers: listOf(STRING),
    }),
    spec: struct('NamespaceSpec', [], { finalizers: listOf(STRING) }),
    status: struct('NamespaceStatus', ['phase'], { conditions: listOf(condition) }),
  });
}

/** The type by which later expressions know a variable: objects and libraries' types become `dyn`. */
export function variableType(compiled: Program | Uncompiled): Type {
  const plain = (type: Type): Type =>
    ['object', 'opaque', 'type'].includes(type.kind) ? DYN : { ...type, parameters: type.parameters.map(plain) };
  return compiled.ok ? plain(compiled.type) : DYN;
}

const spell = ({ name, parameters }: Type): string =>
  parameters.length === 0 ? name : `${name}(${parameters.map(spell).join(', ')})`;

export class AdmissionLanguage {
  private readonly forNew: Environment;
  private readonly forStored: Environment;
  private readonly withPatchTypes = new Map<Environment, Environment>();
  private readonly always = { object: DYN, oldObject: DYN, request: requestType(), namespaceObject: namespaceType() };

  constructor(features?: Features) {
    const { forNew, forStored } = kubernetesEnvironments(features);
    this.forNew = forNew.extend(authorizer(features?.has('AuthorizeWithSelectors')));
    this.forStored = forStored.extend(authorizer());
  }

  /** With no `results`, it may have any type. */
  compile(source: string, scope: Scope, results: readonly Type[], isStored: boolean): Program | Uncompiled {
    const { hasParams, hasAuthorizer, variables } = scope;
    const program = this.environment(scope, isStored).compile(source, {
      ...this.always,
      ...(hasParams && { params: DYN }),
      ...(hasAuthorizer && { authorizer: AUTHORIZER }),
      ...(variables && {
        variables: { ...objectType('kubernetes.variables', (name) => variables.get(name)), isComputed: true },
      }),
    });
    const { type } = program;
    if (!program.ok && program.stage === 'compilation')
      return { ok: false, error: `compilation failed: ${program.error}` };
    if (type && results.length > 0 && !results.some((result) => sameType(result, type))) {
      const wanted = results.map(spell).join(' ');
      const expected = results.length > 1 ? `one of [${wanted}]` : wanted;
      return { ok: false, error: `must evaluate to ${expected} but got ${spell(type)}` };
    }
    return program.ok
      ? program
      : { ok: false, error: `program instantiation failed: ${program.error}`, isInternal: true };
  }

  private environment({ hasPatchTypes }: Scope, isStored: boolean): Environment {
    const plain = isStored ? this.forStored : this.forNew;
    if (!hasPatchTypes) return plain;
    const extended = this.withPatchTypes.get(plain) ?? plain.extend(mutation());
    this.withPatchTypes.set(plain, extended);
    return extended;
  }
}

/** For `Environment.once`. */
export const admissionLanguage = ({ features }: { features?: Features }): AdmissionLanguage =>
  new AdmissionLanguage(features);
