// The parts of a version other than its schema.
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionVersion,
  CustomResourceSubresources,
  SelectableField,
} from '#catalog/types/apiextensions.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { UNPRINTABLE } from '../../machinery/validation/metadata.ts';
import { resolveFieldPath } from '../schema/field-path.ts';
import type { Declared } from '../schema/from-declared.ts';

const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'];
const MAX_SELECTABLE_FIELDS = 8;

const isSimplePath = (path: string, check: Check): boolean =>
  check.present(path) && check.holds(path.startsWith('.'), path, 'must be a simple json path starting with .');

export function checkDeprecation(
  { deprecated, deprecationWarning: warning }: CustomResourceDefinitionVersion,
  check: Check,
): void {
  if (warning === undefined || !check.holds(deprecated === true, warning, 'can only be set for deprecated versions'))
    return;
  check.holds(Buffer.byteLength(warning) <= 256, warning, 'must be <= 256 characters long');
  check.holds(warning !== '', warning, 'must not be an empty string');
  const at = warning.search(UNPRINTABLE);
  if (at >= 0)
    check.invalid(
      warning,
      `must only contain printable UTF-8 characters; non-printable character found at index ${Buffer.byteLength(warning.slice(0, at))}`,
    );
}

export function checkSubresources(subresources: CustomResourceSubresources | undefined, check: Check): void {
  const { specReplicasPath = '', statusReplicasPath = '', labelSelectorPath } = subresources?.scale ?? {};
  const under = (path: string, field: string, roots: string[], rule: string): void => {
    const at = check.at(`scale.${field}`);
    if (isSimplePath(path, at))
      at.holds(
        roots.some((root) => path.startsWith(`${root}.`)),
        path,
        `should be a json path under ${rule}`,
      );
  };
  if (!subresources?.scale) return;
  under(specReplicasPath, 'specReplicasPath', ['.spec'], '.spec');
  under(statusReplicasPath, 'statusReplicasPath', ['.status'], '.status');
  if (labelSelectorPath) under(labelSelectorPath, 'labelSelectorPath', ['.spec', '.status'], 'either .spec or .status');
}

export function checkColumn({ name, type, format, jsonPath }: CustomResourceColumnDefinition, check: Check): void {
  const types = `must be one of ${COLUMN_TYPES.join(',')}`;
  check.at('name').present(name);
  if (check.at('type').present(type, types)) check.at('type').holds(COLUMN_TYPES.includes(type), type, types);
  if (format)
    check.at('format').holds(COLUMN_FORMATS.includes(format), format, `must be one of ${COLUMN_FORMATS.join(',')}`);
  isSimplePath(jsonPath, check.at('JSONPath'));
}

export function checkSelectableFields(
  fields: SelectableField[],
  schema: Declared,
  check: Check,
  mayBeMany: boolean,
): void {
  const seen = new Set<string>();
  check.each(fields, ({ jsonPath }, each) => {
    const at = each.at('jsonPath');
    if (!at.present(jsonPath)) return;
    const target = resolveFieldPath(jsonPath, schema, false);
    if (typeof target === 'string') return at.invalid(jsonPath, `is an invalid path: ${target}`);
    at.holds(target.keys[0] !== 'metadata', jsonPath, 'must not point to fields in metadata');
    const isScalar = ['string', 'boolean', 'integer'].includes(target.found.type ?? '');
    at.holds(
      isScalar,
      jsonPath,
      'must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.',
    );
    if (seen.size === seen.add(target.shown).size) at.duplicate(jsonPath);
  });
  if (!mayBeMany) check.maxItems([...seen], MAX_SELECTABLE_FIELDS);
}
