// Turns results into text.
import { abbreviate } from './json.ts';
import { causesOf } from './judge.ts';
import { succeeded } from './server.ts';

const MAX_LINES_PER_ANSWER = 6;

export function tally(results) {
  const count = (flag) => results.filter((result) => result[flag]).length;
  return {
    cases: results.length,
    accepted: count('accepted'),
    match: count('match'),
    exact: count('exact'),
    unsafe: count('unsafe'),
  };
}

/** Rounds down, so that 100.0 means all. */
const percent = (part, whole) => (Math.floor((1000 * part) / (whole || 1)) / 10).toFixed(1);

export function table(results) {
  const ids = [...new Set(results.map((result) => result.resource))].sort();
  const width = Math.max(8, ...ids.map((id) => id.length));
  const line = (name, ...cells) => name.padEnd(width) + cells.map((cell) => String(cell).padStart(10)).join('');
  const rows = ids.map((id) => {
    const { cases, accepted, match, exact, unsafe } = tally(results.filter((result) => result.resource === id));
    return line(id, cases, accepted, match, `${percent(match, cases)}%`, `${percent(exact, cases)}%`, unsafe);
  });
  return [line('resource', 'cases', 'valid', 'match', 'match%', 'exact%', 'unsafe'), ...rows].join('\n');
}

const shorten = (text) => abbreviate(String(text), 240).replace(/^"|"$/g, '').replaceAll('\\"', '"');

function describeAnswer(answer) {
  if (answer.failure) return [answer.failure];
  const causes = causesOf(answer).map(
    ({ field, reason, message }) => `${shorten(field ?? '')} (${reason}): ${shorten(message)}`,
  );
  const heading = succeeded(answer)
    ? 'accepted'
    : causes.length
      ? answer.body.reason
      : shorten(answer.body?.message ?? answer.body);
  const details = [...causes, ...answer.warnings.map((warning) => `Warning: ${shorten(warning)}`)];
  const hidden = details.length - MAX_LINES_PER_ANSWER;
  return [
    `${answer.status} ${heading}`,
    ...details.slice(0, MAX_LINES_PER_ANSWER),
    ...(hidden > 0 ? [`and ${hidden} more`] : []),
  ];
}

/** Two long strings are shown from just before the point where they part. */
function contrast({ reference, keelson }) {
  let start = 0;
  if (typeof reference === 'string' && typeof keelson === 'string')
    while (start < reference.length && reference[start] === keelson[start]) start++;
  return [reference, keelson].map((value) => abbreviate(start > 120 ? `…${value.slice(start - 60)}` : value, 240));
}

function describe(result, repeats) {
  const field = (label, lines) => `  ${label.padEnd(11)}${lines.join(`\n${' '.repeat(15)}`)}`;
  const [expected, actual] = contrast(result.difference);
  const verdict = result.unsafe ? 'UNSAFE' : result.match ? 'INEXACT' : 'MISMATCH';
  return [
    `${verdict} ${result.resource}, sample "${result.sample}", ${result.action}${repeats ? ` (and ${repeats} more like it)` : ''}`,
    field('mutation', [result.mutation]),
    field('request', [result.request]),
    field('reference', describeAnswer(result.reference)),
    field('keelson', describeAnswer(result.keelson)),
    field('differs at', [result.difference.at, `reference: ${expected}`, `keelson: ${actual}`]),
  ].join('\n');
}

/** Unmutated samples come first, because whatever is wrong there repeats in their mutations. */
export function differences(results, limit) {
  const rank = ({ match, mutated, unsafe }) => (match ? 3 : !mutated ? 0 : unsafe ? 1 : 2);
  const groups = new Map();
  for (const result of results.filter(({ exact }) => !exact).sort((a, b) => rank(a) - rank(b))) {
    const { resource, difference, reference, keelson } = result;
    const key = [
      resource,
      difference.at,
      reference.status,
      keelson.status,
      result.unsafe && causesOf(reference)[0]?.field,
    ]
      .join()
      .replace(/\[\d+\]/g, '[]');
    if (groups.has(key)) groups.get(key).repeats++;
    else groups.set(key, { result, repeats: 0 });
  }
  return [...groups.values()].slice(0, limit).map(({ result, repeats }) => describe(result, repeats));
}

export function notes(results, skipped, unanswered) {
  const { cases, accepted } = tally(results);
  const refused = results.filter((result) => !result.mutated && !result.accepted);
  return [
    ...(skipped.length ? [`not served by the reference, so skipped: ${skipped.join(', ')}`] : []),
    ...unanswered.map((line) => `not answered by the reference, so not scored: ${line}`),
    ...refused.map(
      ({ resource, sample, action, reference }) =>
        `the reference refuses ${resource} "${sample}" (${action}): ${describeAnswer(reference).slice(0, 2).join(' ')}`,
    ),
    `the reference accepted ${percent(accepted, cases)}% of the cases and refused ${percent(cases - accepted, cases)}%`,
  ].join('\n');
}

export const summary = ({ cases, match, exact, unsafe }) =>
  `fields: ${match}/${cases} match (${percent(match, cases)}%), ${percent(exact, cases)}% exact, ${unsafe} unsafe`;
