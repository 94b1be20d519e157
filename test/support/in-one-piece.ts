// Work that the server does in steps, done in one piece.
import { FieldManager as InSteps } from '../../src/machinery/ownership/field-manager.ts';
import { applyJsonPatchInSteps } from '../../src/machinery/patch/json-patch.ts';
import { applyMergePatchInSteps } from '../../src/machinery/patch/merge-patch.ts';
import { applyStrategicMergeInSteps } from '../../src/machinery/patch/strategic-merge.ts';
import { UNSPLIT } from '../../src/machinery/steps/splitter.ts';
import { finish } from '../../src/machinery/steps/steps.ts';

export const applyJsonPatch = (target, patch) => finish(applyJsonPatchInSteps(target, patch, UNSPLIT));
export const applyMergePatch = (target, patch) => finish(applyMergePatchInSteps(target, patch, UNSPLIT));
export const applyStrategicMerge = (schema, target, patch) =>
  finish(applyStrategicMergeInSteps(schema, target, patch, UNSPLIT));

export class FieldManager extends InSteps {
  update = (live, next, manager, now) => finish(this.updateInSteps(live, next, manager, now, UNSPLIT));
  apply = (live, applied, manager, force, now) =>
    finish(this.applyInSteps(live, applied, manager, force, now, UNSPLIT));
}
