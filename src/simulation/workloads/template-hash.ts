import { createHash } from 'node:crypto';
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { asJson } from '../../machinery/object.ts';

/** What Kubernetes writes for the digits 0 to 9, so that no words are spelled by chance. */
const DIGITS = '456789bcdf';

/** It has the form of Kubernetes' hash and not its value, which depends on how Go prints its types. */
export function templateHash(template: PodTemplateSpec, collisions = 0): string {
  const digest = createHash('sha256')
    .update(`${stringify(asJson(template))}${collisions}`)
    .digest();
  return String(digest.readUInt32BE()).replace(/\d/g, (digit) => DIGITS.charAt(Number(digit)));
}
