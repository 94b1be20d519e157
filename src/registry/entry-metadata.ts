import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { skimOwnJson } from '../machinery/json/skim.ts';
import type { JsonObject } from '../machinery/json/value.ts';
import { asObject } from '../machinery/object.ts';
import type { Entry } from '../storage/entry.ts';

/** With `managedFields` perhaps left empty. It is the same in every version, so it needs no conversion. */
export const metadataOf = (entry: Entry): ObjectMeta => asObject(skimOwnJson(entry.bytes) as JsonObject).metadata;
