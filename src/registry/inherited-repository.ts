import { decodeValue } from '../machinery/codec/decode.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import type { JsonObject } from '../machinery/json/value.ts';
import { asObject, type KubeObject } from '../machinery/object.ts';
import type { Entry } from '../storage/entry.ts';
import { Repository, type RepositoryOptions } from './repository.ts';

/**
 * For a data folder that another release has written to. Those objects are read as etcd's would be, with this
 * release's fields and defaults. What is stored stays as it is until the object is next written.
 */
export class InheritedRepository extends Repository {
  protected override readonly servesStoredBytes = false;
  private readonly served = new WeakMap<Entry, Buffer>();

  constructor(
    options: RepositoryOptions,
    /** The last revision that the other release wrote. */
    private readonly inheritedUntil: number,
    private readonly applyDefaults: (object: KubeObject) => void,
  ) {
    super(options);
  }

  override json(entry: Entry): Buffer {
    if (entry.revision > this.inheritedUntil) return entry.bytes;
    let json = this.served.get(entry);
    if (!json) {
      const object = asObject(decodeValue(this.schema, parseOwnJson(entry.bytes.toString())) as JsonObject);
      this.applyDefaults(object);
      json = this.toJson(object);
      if (json.equals(entry.bytes)) json = entry.bytes;
      this.served.set(entry, json);
    }
    return json;
  }
}
