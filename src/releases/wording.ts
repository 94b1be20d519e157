// The code words its messages as the default release does. This table has the words of the others.
import type { StatusCause } from '#catalog/types/meta.v1.ts';
import { quote, StatusError } from '../machinery/errors/status-error.ts';
import { joinMessages } from '../machinery/validation/check.ts';
import { isAtLeast, type Minor } from './features.ts';

type Replacement = string | ((whole: string, ...groups: string[]) => string);

/** Before that release, `now` read `earlier`. With `field`, only in the causes of fields that match. */
type Row = readonly [before: Minor, now: RegExp, earlier: Replacement, field?: RegExp];

/** From that release on, `now` reads `later`. */
type LaterRow = readonly [from: Minor, now: RegExp, later: Replacement, field?: RegExp];

const TEXT = /"(?:[^"\\]|\\.)*"/.source;
const value = (pattern: string): RegExp => new RegExp(`(?<=^(?:\\w+ value|Not found): )${pattern}(?=: |$)`);
const spaced = (json: string): string => json.slice(1, -1).replace(new RegExp(`(${TEXT}),`, 'g'), '$1, ');
const required = (detail: string, field: RegExp): Row => ['1.34', /^Required value$/, `$&: ${detail}`, field];

/** One without pointers, which Go shows as addresses. */
function validationRule(json: string): string {
  const { Rule, Message, MessageExpression, FieldPath } = JSON.parse(json) as Record<string, string | null>;
  const [rule, message, expression, path] = Object.entries({ Rule, Message, MessageExpression, FieldPath }).map(
    ([name, text]) => `${name}:${quote(text ?? '')}`,
  );
  const reason = 'Reason:(*apiextensions.FieldValueErrorReason)(nil)';
  return `apiextensions.ValidationRule{${rule}, ${message}, ${expression}, ${reason}, ${path}, OptionalOldSelf:(*bool)(nil)}`;
}

const LABELS = /(?:[lL]abels|[aA]nnotations|nodeSelector)(?:\[.*\])?$/;

const MESSAGES: readonly Row[] = [
  // Values were shown as Go writes them. Structs keep their JSON here.
  ['1.34', value('null'), 'map[string]string(nil)', LABELS],
  ['1.34', value('null'), '"null"'],
  ['1.34', value(`\\{${TEXT}:${TEXT}(?:,${TEXT}:${TEXT})*\\}`), (json) => `map[string]string{${spaced(json)}}`, LABELS],
  ['1.34', value(`\\[${TEXT}(?:,${TEXT})*\\]`), (json) => `[]string{${spaced(json)}}`],
  ['1.34', value('\\[\\d+(?:,\\d+)*\\]'), (json) => `[]int32{${json.slice(1, -1).replaceAll(',', ', ')}}`],
  ['1.34', value('"([\\d-]{10})T([\\d:.]+)Z"'), '$1 $2 +0000 UTC', /Time(?:stamp)?$/],
  ['1.34', /^(Invalid value: )0(?=: must be specified for an update)/, (_, start) => `${start}0x0`],
  ['1.34', /"([^"\\]*)"(?=: (?:must be a standard resource|doesn't follow extended resource))/, '$1'],
  [
    '1.34',
    /(?<=^Invalid value: )"([^"\\]*)"(?=: (?:name part|prefix part|a qualified name))/,
    '$1',
    /(?:\.(?:limits|requests)|^spec\.hard)\[.*\]$/,
  ],
  [
    '1.34',
    value(
      `\\{"Rule":${TEXT},"Message":${TEXT},"MessageExpression":${TEXT},"Reason":null,"FieldPath":${TEXT},"OptionalOldSelf":null\\}`,
    ),
    validationRule,
  ],
  [
    '1.34',
    value(`\\{"apiVersion":(${TEXT}),"kind":(${TEXT}),"name":(${TEXT}),"uid":(${TEXT})\\}`),
    'v1.OwnerReference{APIVersion:$1, Kind:$2, Name:$3, UID:$4, Controller:(*bool)(nil), BlockOwnerDeletion:(*bool)(nil)}',
  ],
  ['1.34', /^415: Unsupported Media Type$/, '$&\n\nAvailable representations: '],

  required('schemas are required', /\.schema\.openAPIV3Schema$/),
  required('service name is required', /clientConfig\.service\.name$/),
  required('service namespace is required', /clientConfig\.service\.namespace$/),
  required('name is required', /(?:parameters|\.resource)\.name$/),
  required('kind is required', /(?:parameters|\.resource)\.kind$/),
  required('cannot be empty', /\.os\.name$/),
  required('must be set', /conditions\[\d+\]\.reason$/),
  required('must not be empty', /^status\.conditions\[\d+\]\.type$/),
  ...['kind', 'name', 'uid'].map(
    (field): Row => ['1.34', /(?<=: )must not be empty$/, `${field} $&`, new RegExp(`\\.ownerReferences\\.${field}$`)],
  ),
  ['1.34', /must be a valid path$/, 'fieldPath $&', /\.fieldPath$/],
  ['1.33', /missing from spec\.versions; .*/, 'must appear in spec.versions'],
  ['1.33', /(gitRepo: deprecated in v1\.11), and disabled.*/, '$1'],
  ['1.32', /^Too long: may not be more than (\d+) bytes?$/, 'Too long: must have at most $1 bytes'],
  ['1.32', /\. Enable AllowPodLifecycleSleepActionZeroValue .*/, ''],
  ['1.31', /(more than 1 volume type) per source$/, '$1'],
  ['1.30', /must be 'Exists' when scope/, "must be 'Exist' when scope"],
  ['1.30', /must be a valid CIDR value, .*/, 'not a valid CIDR', /ipBlock/],
  ['1.30', /must be a valid CIDR value, .*/, 'must be valid CIDR', /podCIDRs/],
  ['1.30', /(must be a valid IP address), .*/, '$1', /^status\.loadBalancer/],
];

/** For custom objects, ahead of the others. */
const CUSTOM: readonly Row[] = [
  ['1.34', /(?<=^Duplicate value: )\{.*\}$/, (json) => `map[string]interface {}{${spaced(json)}}`],
  ['1.32', /^Too long: may not be more than (\d+) bytes?$/, 'Too long: may not be longer than $1'],
];

const FIELDS: readonly Row[] = [
  ['1.34', /^status\.allocatedResourceStatuses$/, 'status.allocatedResourceStatus'],
  ['1.33', /^spec\.drivers$/, 'CSINodeDriver'],
  ['1.33', /^status(?=\.conditions\[\d+\]\.Type$)/, 'metadata'],
  ['1.33', /(?<=tatuses\[\d+\])\.user(?=\.linux)/, ''],
  ['1.32', /^spec\.matchResources\b/, 'spec.matchResouces'],
  ['1.31', /(?<=\.sources\[\d+\]\.)clusterTrustBundle\b/, 'clusterTrustBundlePEM'],
  ['1.30', /hostAliases\[\d+\]\.(\w+).*/, 'hostAliases.$1'],
  ['1.30', /(?<=^spec\.LoadBalancerSourceRanges)\[\d+\]$/, ''],
];

/** Where a value is checked as a label's. A toleration's is reported at its operator. */
const LABEL_VALUES =
  /(?:[lL]abels|[sS]elector|[tT]aints\[\d+\]\.value|olerations\[\d+\]\.(?:operator|value)|(?:Expressions|Fields)\[\d+\]\.values)(?:\[.*\])?$/;

const LATER: readonly LaterRow[] = [
  ['1.35', /\ba qualified name(?= must consist of)/g, 'a valid label key'],
  ['1.35', /(?<=\b(?:name|prefix) part must be no more than \d+ )characters/g, 'bytes'],
  ['1.35', /(?<=must be no more than 63 )characters/, 'bytes', LABEL_VALUES],
  ['1.35', /(values\[\d+\]\[[^\]]*\]: Invalid value: "[^"]*": must be no more than 63 )characters/g, '$1bytes'],
  ['1.36', /will be considered invalid in a future Kubernetes release(?=: use)/, 'is invalid'],
  ['1.37', /^(error (?:strict )?decoding) YAML:/, '$1 patch:'],
  [
    '1.37',
    /^(Operation cannot be fulfilled on customresourcedefinitions\.apiext\S+ \S+ )Precondition/,
    '$1precondition',
  ],
];

/** Rewords what leaves a server. */
export class Wording {
  private readonly messages: readonly Row[];
  private readonly custom: readonly Row[];
  private readonly fields: readonly Row[];

  constructor(release: Minor) {
    const applies = ([before]: Row): boolean => !isAtLeast(release, before);
    this.messages = [...MESSAGES.filter(applies), ...LATER.filter((row) => !applies(row))];
    this.custom = [...CUSTOM.filter(applies), ...this.messages];
    this.fields = FIELDS.filter(applies);
  }

  /** A warning, or a message without causes. */
  text(text: string): string {
    return replaced(this.messages, text, '');
  }

  error(error: StatusError, isCustom: boolean): StatusError {
    if (this.messages.length === 0) return error;
    const { code, reason, message, details } = error;
    const { causes = [] } = details ?? {};
    const summaryOf = (all: StatusCause[]): string => joinMessages(all.map((each) => `${each.field}: ${each.message}`));
    const summary = summaryOf(causes);
    if (!message.endsWith(summary)) return new StatusError(code, reason, this.text(message), details);
    const reworded = causes.map(({ field = '', ...cause }) => ({
      ...cause,
      message: replaced(isCustom ? this.custom : this.messages, cause.message ?? '', field),
      field: replaced(this.fields, field, ''),
    }));
    const start = message.slice(0, -summary.length);
    return new StatusError(code, reason, start + summaryOf(reworded), { ...details, causes: reworded });
  }
}

function replaced(rows: readonly Row[], text: string, at: string): string {
  let result = text;
  for (const [, now, earlier, field] of rows)
    if (field?.test(at) ?? true) result = result.replace(now, earlier as Exclude<Replacement, string>);
  return result;
}
