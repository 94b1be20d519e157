import type { Environment } from '../../contracts/environment.ts';
import type { ControllerContext } from '../controller.ts';
import type { Inventory } from './inventory.ts';

export interface HousekeepingParts {
  readonly env: Environment;
  readonly context: ControllerContext;
  readonly inventory: Inventory;
  /** What clients trust this server by, in PEM. */
  readonly rootCa: string;
}
