// Every requirement is tried on every object of a list and every event of a watch.
import { badRequest } from '../errors/status-error.ts';

const MAX_LENGTH = 128 << 10;
const MAX_REQUIREMENTS = 2000;

export function checkLength(selector: string): void {
  if (selector.length > MAX_LENGTH) throw badRequest(`a selector may have at most ${MAX_LENGTH} characters`);
}

export function checkCount(requirements: readonly unknown[]): void {
  if (requirements.length > MAX_REQUIREMENTS)
    throw badRequest(`a selector may have at most ${MAX_REQUIREMENTS} requirements`);
}
