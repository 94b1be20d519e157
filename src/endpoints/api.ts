import type { Catalog } from '../machinery/catalog/catalog.ts';
import type { Registry } from '../registry/verbs/request.ts';
import type { ServedForms } from './served-forms.ts';

/** What the handlers of one server work with. */
export interface Api {
  readonly catalog: Catalog;
  readonly registry: Registry;
  readonly servedForms: ServedForms;
  /** How to end each open watch, for shutdown. */
  readonly watches: Set<() => void>;
}
