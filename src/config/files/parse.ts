import { type Parsed, parseJson } from '../../machinery/json/parse.ts';
import type { Json } from '../../machinery/json/value.ts';
import { decodeYaml } from '../../machinery/yaml/decode.ts';
import type { Warn } from '../read-source.ts';

/** JSON has escapes that YAML lacks, such as `\/`. */
function parseJsonOrYaml(text: string): Parsed {
  try {
    return parseJson(text);
  } catch {
    return decodeYaml(text);
  }
}

/** The value of a configuration file. Without `warn` it is read strictly, and a repeated key is an error. */
export function parseConfiguration(text: string, warn?: Warn): Json {
  const { value, duplicates } = parseJsonOrYaml(text);
  if (warn) for (const duplicate of duplicates) warn(duplicate);
  else if (duplicates.length > 0) throw new Error(duplicates.join(', '));
  return value;
}
