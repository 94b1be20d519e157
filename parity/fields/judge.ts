// Compares two normalised answers.
import { firstDifference, formatPath } from './json.ts';
import { succeeded } from './server.ts';

export const causesOf = ({ body }) =>
  Array.isArray(body?.details?.causes) ? body.details.causes.map((cause) => cause ?? {}) : [];
const causeId = ({ field, reason }) => `${field ?? ''} ${reason}`;

/** What must agree for a match. */
function substance(answer) {
  if (succeeded(answer)) return answer.body;
  if (answer.status === 422)
    return { causes: Object.fromEntries(causesOf(answer).map((cause) => [causeId(cause), 'reported'])) };
  // Tells a missing object from a missing resource.
  if (answer.status === 404) return { details: { name: answer.body?.details?.name } };
  return {};
}

/** What must also agree to be exact. With several causes, the summary message depends on their order. */
function wording(answer) {
  const warnings = answer.warnings.toSorted();
  if (succeeded(answer)) return { warnings };
  const { message, reason, details } = answer.body ?? {};
  const causes = causesOf(answer)
    .map((cause) => `${causeId(cause)}: ${cause.message}`)
    .sort();
  return {
    causes,
    message: causes.length > 1 ? String(message).split(': ')[0] : message,
    reason,
    details: { group: details?.group, kind: details?.kind, name: details?.name },
    warnings,
  };
}

function differenceOf(left, right) {
  const difference = firstDifference(left, right);
  return (
    difference && {
      at: formatPath(difference.path) || 'the body',
      reference: difference.left,
      keelson: difference.right,
    }
  );
}

/** Returns {match, exact, unsafe, difference}. */
export function judge(reference, keelson) {
  const mismatch =
    reference.status === keelson.status
      ? differenceOf(substance(reference), substance(keelson))
      : { at: 'the HTTP code', reference: reference.status, keelson: keelson.failure ?? keelson.status };
  const difference = mismatch ?? differenceOf(wording(reference), wording(keelson));
  return { match: !mismatch, exact: !difference, unsafe: !succeeded(reference) && succeeded(keelson), difference };
}
