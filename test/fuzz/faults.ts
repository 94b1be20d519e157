/** Some parsers turn whatever is thrown into their own error. These words show that it was JavaScript's or Node's. */
const OF_THE_RUNTIME = new RegExp(
  [
    'Cannot (?:read|set|convert|destructure|mix|use)',
    'is not (?:a function|iterable|defined)',
    'Maximum call stack',
    'Invalid (?:array|typed array|string|time|code point) ',
    'is out of range\\. It must',
    'outside buffer bounds',
    'argument must be (?:of|an inst|one of)',
    'allocation failed',
  ].join('|'),
);

export function checkReason(reason) {
  if (OF_THE_RUNTIME.test(reason)) throw new Error(`a fault was given as a refusal: ${reason.slice(0, 1000)}`);
}

/** For a `catch`. Returns false, which is what a target returns for a refusal, and throws any other error again. */
export function refused(error, Refusal) {
  if (!(error instanceof Refusal) || error.message === '') throw error;
  checkReason(error.message);
  return false;
}
