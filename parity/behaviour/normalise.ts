// Replaces what two correct servers may choose differently, and nothing else.
// Where it can, it numbers the values it replaces, so "same as before" and "changed" still differ.

const TIMESTAMP = /\b(\d{4})-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;
const FIRST_VOLATILE_YEAR = 2024; // scenarios write earlier dates, which must come back as they are

/** `masks` maps literal text (a mock's port, a certificate) to its label. */
export function normalise(observations, masks) {
  const literals = new Map(masks);
  const seen = {};
  const numbered = (kind, value) => {
    seen[kind] ??= [];
    const values = seen[kind];
    if (!values.includes(value)) values.push(value);
    return `<${kind}-${values.indexOf(value) + 1}>`;
  };

  function findGeneratedNames(value) {
    if (!value || typeof value !== 'object') return;
    const { name, generateName } = value;
    if (typeof name === 'string' && generateName && /^[bcdfghj-np-tv-xz24-9]{5}$/.test(name.slice(-5))) {
      if (generateName.startsWith(name.slice(0, -5))) literals.set(name, name.slice(0, -5) + numbered('suffix', name));
    }
    Object.values(value).forEach(findGeneratedNames);
  }
  findGeneratedNames(observations);
  const longestFirst = [...literals].sort(([a], [b]) => b.length - a.length);

  function text(value) {
    for (const [literal, label] of longestFirst) value = value.replaceAll(literal, label);
    return value
      .replace(/\beyJ[\w-]+\.[\w-]+\.[\w-]+/g, '<jwt>')
      .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, (uid) =>
        uid.startsWith('00000000') ? uid : numbered('uid', uid),
      )
      .replace(TIMESTAMP, (time, year, fraction = '') =>
        year < FIRST_VOLATILE_YEAR ? time : `<time${fraction.replace(/\d/g, '0')}>`,
      )
      .replace(/\b127\.96\.\d+\.\d+\b/g, (ip) => (/^127\.96\.0\.[01]$/.test(ip) ? ip : numbered('ip', ip)))
      .replace(/kube-api-access-[a-z0-9]{5}\b/g, (name) => `kube-api-access-${numbered('suffix', name)}`)
      .replace(/(ResourceVersion in (?:object meta: |record \()|current: |resourceVersion=)[1-9]\d*/g, '$1<rv>')
      .replace(/\bcontinue=[\w%-]{30,}/g, 'continue=<continue>')
      .replace(/ in scheme "[^"]+\.go:\d+"/g, ' in scheme <source line>')
      .replace(/(\bPost "https:[^"]+"): (?!service ).*/s, '$1: <transport error>')
      .replace(/\n@@ -\d+,\d+ \+\d+,\d+ @@\n.*/s, '\n<diff of Go structs>')
      .replace(/\n[ \u00a0]{2}&?\w+\.\w+\{\n.*/s, '\n<diff of Go structs>') // as 1.29 prints it, with spaces picked at random
      .replace(/X509SHA256=[0-9a-f]{64}/g, 'X509SHA256=<fingerprint>');
  }

  function walk(value, key, parent) {
    if (Array.isArray(value)) {
      if (key === 'managedFields') value = [...value].sort(byManager); // the server's order depends on the clock
      if (key === 'columnDefinitions') value = value.map(({ description, ...column }) => column);
      return value.map((item) => walk(item, key, value));
    }
    if (value && typeof value === 'object') {
      return Object.fromEntries(
        Object.keys(value)
          .sort()
          .map((name) => [text(name), walk(value[name], name, value)]),
      );
    }
    if (/^(nodePort|healthCheckNodePort)$/.test(key) && value >= 30000 && value <= 32767 && typeof value === 'number')
      return numbered('port', value);
    if (typeof value !== 'string') return value;
    // The version of a list or a bookmark is the whole server's, and moves with every other scenario.
    if (key === 'resourceVersion' && /^[1-9]\d*$/.test(value)) return parent.name ? numbered('rv', value) : '<rv>';
    if (key === 'continue' && value) return '<continue>';
    if (key === 'cells') value = value.replace(/^\d\d?s$/, '<age>').replace(/:3[0-2]\d{3}\//g, ':<port>/');
    return text(value);
  }

  return observations.map(({ what, ...rest }) => ({ what: text(what), ...walk(rest) }));
}

function byManager(a, b) {
  const key = (entry) => [entry?.operation, entry?.manager, entry?.apiVersion, entry?.subresource].join(' ');
  return key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0;
}

/** Lists the places where two JSON values differ, as {path, left, right}. */
export function differences(left, right, path = '') {
  const shape = (value) => (Array.isArray(value) ? 'array' : value && typeof value === 'object' ? 'object' : 'scalar');
  if (shape(left) === 'scalar' || shape(left) !== shape(right)) return left === right ? [] : [{ path, left, right }];
  const keys = [...new Set([...Object.keys(left), ...Object.keys(right)])];
  if (!path) keys.sort((a, b) => (b === 'status') - (a === 'status'));
  return keys.flatMap((key) =>
    differences(left[key], right[key], Array.isArray(left) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

/** JSON.parse, except that a number with 16 digits or more becomes the string "<number DIGITS>". */
export function parseExactly(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      /^-?\d{16}/.test(token) ? `"<number ${token}>"` : token,
    ),
  );
}
