/** Returns what is wrong with a text: nothing, if it has the format. */
export type Format = (text: string) => readonly string[];

const FINE: readonly string[] = [];

/** Explains a pattern as Kubernetes does, odd spacing included. */
export function explainPattern(rule: string, pattern: string, ...examples: string[]): string {
  const shown = examples.length > 0 ? `e.g. ${examples.map((example) => `'${example}', `).join(' or ')}` : '';
  return `${rule} (${shown}regex used for validation is '${pattern}')`;
}

/** Past this length a text is refused unread, since a long match can overflow the stack of a regular expression. */
const MAX_MATCHED_LENGTH = 1 << 16;

/** A format that is a pattern of ours and a greatest length in bytes. */
export function patterned(pattern: string, maxBytes: number, rule: string, ...examples: string[]): Format {
  const expression = new RegExp(`^(?:${pattern})$`);
  return (text) => {
    const matches = text.length <= MAX_MATCHED_LENGTH && expression.test(text);
    if (matches && text.length <= maxBytes) return FINE;
    const problems = Buffer.byteLength(text) > maxBytes ? [`must be no more than ${maxBytes} characters`] : [];
    return matches ? problems : [...problems, explainPattern(rule, pattern, ...examples)];
  };
}

const ENDS = 'and must start and end with an alphanumeric character';
const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const SERVICE_LABEL = '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?';
const NAME = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const NAME_RULE = `must consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`;
const NAME_EXAMPLES = ['MyName', 'my.name', '123-abc'];

export const dnsSubdomain: Format = patterned(
  SUBDOMAIN,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS}`,
  'example.com',
);

export const dnsSubdomainWithUnderscore: Format = patterned(
  `${SERVICE_LABEL}(\\.${SERVICE_LABEL})*`,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', ${ENDS}`,
  'example.com',
);

export const wildcardDnsSubdomain: Format = patterned(
  `\\*\\.${SUBDOMAIN}`,
  253,
  "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
  '*.example.com',
);

const dotlessLabel = patterned(
  LABEL,
  63,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ENDS}`,
  'my-name',
  '123-abc',
);

export const dnsLabel: Format = (text) => {
  const problems = dotlessLabel(text);
  const onlyDotsAreWrong =
    problems.length > 0 && text.includes('.') && dnsSubdomain(text).every((problem) => problem.startsWith('must'));
  return onlyDotsAreWrong ? [...problems.slice(0, -1), 'must not contain dots'] : problems;
};

export const dns1035Label: Format = patterned(
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  63,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  'my-name',
  'abc-123',
);

const namePart = patterned(NAME, 63, NAME_RULE, ...NAME_EXAMPLES);

/** A name with an optional DNS prefix, such as a label's key. */
export const qualifiedName: Format = (text) => {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  if (slash >= 0 && name.includes('/')) {
    const rule = explainPattern(NAME_RULE, NAME, ...NAME_EXAMPLES);
    return [`a qualified name ${rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`];
  }
  const ofPrefix = slash < 0 ? FINE : slash === 0 ? ['must be non-empty'] : dnsSubdomain(text.slice(0, slash));
  const ofName = name === '' ? ['must be non-empty', ...namePart(name)] : namePart(name);
  if (ofPrefix.length + ofName.length === 0) return FINE;
  return [...ofPrefix.map((problem) => `prefix part ${problem}`), ...ofName.map((problem) => `name part ${problem}`)];
};

export const labelValue: Format = patterned(
  `(${NAME})?`,
  63,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`,
  'MyValue',
  'my_value',
  '12345',
);

/** Adds that a text, used as a file's name, must not name a folder or clash with the kubelet's `..data`. */
const asFileName =
  (format: Format): Format =>
  (text) => {
    if (text !== '.' && !text.startsWith('..')) return format(text);
    return [...format(text), text.length > 2 ? "must not start with '..'" : `must not be '${text}'`];
  };

export const configKey: Format = asFileName(
  patterned(
    '[-._a-zA-Z0-9]+',
    253,
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    'key.name',
    'KEY_NAME',
    'key-name',
  ),
);

export const strictEnvVarName: Format = asFileName(
  patterned(
    '[-._a-zA-Z][-._a-zA-Z0-9]*',
    Infinity,
    "a valid environment variable name must consist of alphabetic characters, digits, '_', '-', or '.', and must not start with a digit",
    'my.env-name',
    'MY_ENV.NAME',
    'MyEnvName1',
  ),
);

export const envVarName: Format = (text) => {
  if (text === '') return ['environment variable name must be non-empty'];
  return /[^ -<>-~]/.test(text)
    ? ["a valid environment variable name must consist only of printable ASCII characters other than '='"]
    : FINE;
};

export const cIdentifier: Format = patterned(
  '[A-Za-z_][A-Za-z0-9_]*',
  Infinity,
  "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'",
  'my_name',
  'MY_NAME',
  'MyName',
);

export const percent: Format = patterned(
  '[0-9]+%',
  Infinity,
  "a valid percent string must be a numeric string followed by an ending '%'",
  '1%',
  '93%',
);

export const httpHeaderName: Format = patterned(
  '[-A-Za-z0-9]+',
  Infinity,
  "a valid HTTP header must consist of alphanumeric characters or '-'",
  'X-Header-Name',
);

export const portName: Format = (text) => {
  const problems: string[] = [];
  if (Buffer.byteLength(text) > 15) problems.push('must be no more than 15 characters');
  if (!/^[-a-z0-9]+$/.test(text))
    problems.push('must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)');
  if (!/[a-z]/.test(text)) problems.push('must contain at least one letter (a-z)');
  if (text.includes('--')) problems.push('must not contain consecutive hyphens');
  if (text.startsWith('-') || text.endsWith('-')) problems.push('must not begin or end with a hyphen');
  return problems;
};

/** Anything that can stand between two slashes of a URL. */
export const pathSegment: Format = (text) => {
  if (text === '.' || text === '..') return [`may not be '${text}'`];
  return /[/%]/.test(text)
    ? ['/', '%'].filter((each) => text.includes(each)).map((each) => `may not contain '${each}'`)
    : FINE;
};
