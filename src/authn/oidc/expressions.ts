import type { Environment } from '../../cel/index.ts';
import {
  ArrayList,
  DYN,
  HashMap,
  jsonValue,
  kubernetesEnvironments,
  ListValue,
  listOf,
  mapOf,
  objectType,
  type Program,
  type Result,
  STRING,
  type Type,
  type Value,
} from '../../cel/index.ts';
import { unescapeName } from '../../cel/schema/escaping.ts';
import type { User } from '../../contracts/user.ts';
import { getOwn, isObject, type Json } from '../../machinery/json/value.ts';
import { asJson } from '../../machinery/object.ts';
import type { Features } from '../../releases/features.ts';
import type { FromClaims } from './claims.ts';

/** `claims.a__dot__b` is `claims['a.b']`. */
class ClaimMap extends HashMap {
  override get(key: Value): Result | undefined {
    return super.get(typeof key === 'string' ? unescapeName(key) : key);
  }
}

/** Unlike those of an object, a claim's numbers are all doubles. */
function claimValue(json: Json): Value {
  if (Array.isArray(json)) return new ArrayList(json.map(claimValue));
  return isObject(json)
    ? new ClaimMap(Object.entries(json).map(([key, value]) => [key, claimValue(value ?? null)]))
    : json;
}

function resultOf(program: Program, bindings: Record<string, Result>): Value {
  const outcome = program.run(bindings);
  if (!outcome.ok) throw new Error(`error evaluating an expression: ${outcome.error}`);
  return outcome.value;
}

/** Compiles the CEL of an AuthenticationConfiguration. Each method throws if its source does not compile. */
export class Expressions {
  private readonly environment: Environment;
  private readonly claims = { claims: mapOf(STRING, DYN) };

  private readonly claimValue: (json: Json) => Result;

  constructor(features?: Features) {
    this.claimValue = features && !features.has('ClaimsAreDoubles') ? jsonValue : claimValue;
    this.environment = kubernetesEnvironments(features).forStored;
  }

  text(source: string): FromClaims<string> {
    const program = this.compile(source, this.claims);
    return (claims) => {
      const value = resultOf(program, { claims: this.claimValue(claims) });
      if (typeof value !== 'string') throw new Error(`expression '${source}' must return a string`);
      return value;
    };
  }

  /** Empty strings are left out. */
  texts(source: string): FromClaims<string[]> {
    const program = this.compile(source, this.claims);
    return (claims) => {
      const value = resultOf(program, { claims: this.claimValue(claims) }) ?? '';
      const items = value instanceof ListValue ? Array.from({ length: value.size }, (_, at) => value.at(at)) : [value];
      if (items.every((item) => typeof item === 'string')) return items.filter(Boolean);
      throw new Error(`expression '${source}' must return a string or a list of strings`);
    };
  }

  claimRule(source: string, message: string): FromClaims<void> {
    const require = this.rule(source, message, this.claims);
    return (claims) => require({ claims: this.claimValue(claims) });
  }

  userRule(source: string, message: string): (user: User) => void {
    const fields = { username: STRING, uid: STRING, groups: listOf(STRING), extra: mapOf(STRING, listOf(STRING)) };
    const type = objectType('kubernetes.UserInfo', (name) => getOwn<Type>(fields, name));
    const require = this.rule(source, message, { user: type });
    return ({ name, uid = '', groups, extra = {} }) =>
      require({ user: jsonValue(asJson({ username: name, uid, groups, extra })) });
  }

  private rule(
    source: string,
    message: string,
    variables: Record<string, Type>,
  ): (bindings: Record<string, Result>) => void {
    const program = this.compile(source, variables);
    if (program.type.kind !== 'bool' && program.type.kind !== 'dyn') throw new Error('must evaluate to bool');
    return (bindings) => {
      if (resultOf(program, bindings) !== true) throw new Error(`validation expression '${source}' failed: ${message}`);
    };
  }

  private compile(source: string, variables: Record<string, Type>): Program {
    const program = this.environment.compile(source, variables);
    if (!program.ok) throw new Error(`${program.stage} failed: ${program.error}`);
    return program;
  }
}
