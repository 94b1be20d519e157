import type { DeviceSelector } from '#catalog/types/resource.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Call } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkList } from './formats.ts';

const MAX_SELECTORS = 32;

/** Gathers the expressions of one object as its selectors are checked, to compile them afterwards. */
export class Selectors {
  private readonly expressions: [expression: string, check: Check][] = [];

  constructor(readonly catalog: Catalog) {}

  check(selectors: DeviceSelector[] | undefined, check: Check): void {
    checkList(selectors, check, MAX_SELECTORS, this.catalog, ({ cel }, at) => {
      const atExpression = at.at('cel.expression');
      if (at.at('cel').present(cel) && atExpression.maxBytes(cel.expression, 10 << 10))
        this.expressions.push([cel.expression, atExpression]);
    });
  }

  /** Expressions that are stored already may use all that the language has. */
  async compile({ env, context: { pace } }: Call, areStored: boolean): Promise<void> {
    if (this.expressions.length === 0 || (areStored && env.features.has('UnchangedDeviceFieldsUnchecked'))) return;
    const checkExpression = env.once((await import('./selector-language.ts')).expressionChecker);
    for (const [expression, check] of this.expressions) {
      checkExpression(expression, check, areStored);
      // A claim may have thousands, and other requests must not wait for them all.
      await pace.pause();
    }
  }
}
