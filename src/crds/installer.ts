import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { Write } from '../registry/definition.ts';
import type { Repository } from '../registry/repository.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import type { StoreTransaction } from '../registry/transaction.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Entry } from '../storage/entry.ts';
import type { Store } from '../storage/store.ts';
import type { WebhookCaller } from '../webhooks/caller.ts';
import { DEFINITIONS, DEFINITIONS_VERSION, isEstablished } from './definitions/conditions.ts';
import type { LazyValidation } from './lazy-validation.ts';
import { type CustomResources, customResourcesOf } from './serving/custom-resources.ts';

/** What is kept of a definition. */
export interface Installed {
  readonly entry: Entry;
  /** Without its schemas and its annotations, which are most of its size. */
  readonly outline: CustomResourceDefinition;
  /** Absent until it is established. */
  readonly resources: CustomResources | undefined;
}

export interface InstallerParts {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly table: ResourceTable;
  readonly validation: LazyValidation;
  readonly caller: WebhookCaller;
}

/** These groups' own objects are stored under the keys that a definition's would have. */
const RESERVED_GROUPS = ['apiextensions.k8s.io', 'apiregistration.k8s.io'];

function outlineOf({ metadata, spec, status }: CustomResourceDefinition): CustomResourceDefinition {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith('api-approved.'));
  const versions = spec.versions?.map((version) => ({ ...version, schema: undefined })) ?? null;
  return {
    metadata: { ...metadata, annotations: Object.fromEntries(annotations), managedFields: undefined },
    spec: { ...spec, versions },
    status,
  };
}

type Listener = (current: CustomResourceDefinition | undefined, previous: CustomResourceDefinition | undefined) => void;

/** Serves what the stored definitions define, from the moment that each change is visible. */
export class Installer {
  readonly installed = new Map<string, Installed>();
  readonly definitions: Repository<CustomResourceDefinition>;
  private readonly listeners: Listener[] = [];

  constructor(private readonly parts: InstallerParts) {
    this.definitions = parts.table.of<CustomResourceDefinition>(
      DEFINITIONS_VERSION,
      DEFINITIONS,
    ) as Repository<CustomResourceDefinition>;
    const { collection } = this.definitions;
    collection.scan({ from: '' }, Infinity, (entry) => {
      this.update(entry.key, entry);
      return true;
    });
    collection.subscribe(({ key, current }) => this.update(key, current));
  }

  /** `listener` gets the outlines of a definition that has changed. */
  onChange(listener: Listener): void {
    this.listeners.push(listener);
  }

  private update(name: string, entry: Entry | undefined): void {
    const before = this.installed.get(name);
    const outline = entry && outlineOf(this.definitions.decode(entry));
    let resources: CustomResources | undefined;
    if (entry && outline) {
      const identity = ({ metadata, status }: CustomResourceDefinition): unknown => [
        metadata.uid,
        metadata.generation,
        status.acceptedNames,
      ];
      const isServed = isEstablished(outline) && !RESERVED_GROUPS.includes(outline.spec.group);
      const isSame = before && deepEqual(identity(before.outline), identity(outline));
      if (isServed) resources = (isSame && before.resources) || this.build(name, outline, entry);
      this.installed.set(name, { entry, outline, resources });
    } else this.installed.delete(name);

    if (resources !== before?.resources)
      this.parts.table.replace(before?.resources?.served ?? [], resources?.served ?? []);
    for (const listener of this.listeners) listener(outline, before?.outline);
  }

  private build(name: string, outline: CustomResourceDefinition, built: Entry): CustomResources {
    const { collection } = this.definitions;
    const isTerminating = ({ transaction }: Write): boolean => {
      const current = this.installed.get(name);
      (transaction as StoreTransaction).add(collection, name, current?.entry, 'keep');
      return !current || current.outline.metadata.deletionTimestamp !== undefined;
    };
    return customResourcesOf(outline, {
      ...this.parts,
      servedForms: this.parts.table.servedForms,
      isTerminating,
      load: () => this.definitions.decode(built),
    });
  }
}
