import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { jsonOfConstant, makeConstant } from '../machinery/json/constant.ts';
import { deepEqual, isObject, type JsonObject } from '../machinery/json/value.ts';

const MAX_MANAGERS = 16;
/** The sets of a larger object are not kept. */
const MAX_OBJECT_BYTES = 32 << 10;

/**
 * Each manager's last field set. A manager mostly writes the same fields again, and a set is two fifths of a pod's JSON.
 * One that comes twice in a row becomes a constant, which the encoders only copy.
 */
export class RecentFieldSets {
  private readonly byManager = new Map<string | undefined, JsonObject>();

  /** The same entries, with constants in place of the sets that equal one. */
  share(entries: readonly ManagedFieldsEntry[]): ManagedFieldsEntry[] {
    return entries.map((entry) => {
      const recent = this.byManager.get(entry.manager);
      if (!recent || !deepEqual(recent, entry.fieldsV1)) return entry;
      if (!jsonOfConstant(recent)) makeConstant(recent, new TextEncoder().encode(encodeJson(undefined, recent)));
      return { ...entry, fieldsV1: recent };
    });
  }

  remember(entries: readonly ManagedFieldsEntry[], objectBytes: number): void {
    if (objectBytes > MAX_OBJECT_BYTES) return;
    for (const { manager, fieldsV1 } of entries) {
      if (this.byManager.size >= MAX_MANAGERS && !this.byManager.has(manager)) this.byManager.clear();
      if (isObject(fieldsV1)) this.byManager.set(manager, fieldsV1);
    }
  }
}
