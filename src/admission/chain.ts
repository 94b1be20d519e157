import type { Admission, AdmissionRequest } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import { qualifiedName } from '../machinery/errors/status-error.ts';
import { betweenSteps } from '../turns/in-turns.ts';
import { admissionMetrics, type StageType, type Times } from './metrics.ts';
import type { Plugin, Step } from './plugin.ts';

/** One plugin's steps in one stage. */
interface Part {
  readonly steps: readonly Step[];
  readonly times: Times;
}

/** What a trace calls the work up to a stage, and the stage itself. */
const TRACED = {
  admit: { before: 'About to check admission control', done: 'Mutating admission done' },
  validate: { before: 'Validation done', done: 'Validating admission done' },
};

const applies = (step: Step, name: string, { operation }: AdmissionRequest): boolean =>
  step.resources?.includes(name) !== false && step.operations?.includes(operation) !== false && !step.isIdle?.();

/** Runs in order the steps that apply to a request. A plugin is timed only if one of its steps does. */
function stage(type: StageType, parts: readonly Part[], whole: Times): (request: AdmissionRequest) => Promise<void> {
  const { before, done } = TRACED[type];
  return async (request) => {
    const { resource, subresource, operation, timeline } = request;
    const name = qualifiedName(resource) + (subresource && `/${subresource}`);
    timeline?.reached(before);
    const began = performance.now();
    let last = began;
    let running: Times | undefined;
    try {
      for (let pass = 0; pass < (type === 'admit' && request.reinvoke ? 2 : 1); pass++) {
        for (const { steps, times } of parts) {
          for (const step of steps) {
            if (!applies(step, name, request)) continue;
            running = times;
            // Without a needless wait, in which the work of other requests would count as this plugin's.
            const waiting = step.run(request);
            if (waiting) await waiting;
            if (request.isLarge) await betweenSteps(request.context);
          }
          if (!running) continue;
          const now = performance.now();
          running.allowed(operation, now - last);
          running = undefined;
          last = now;
        }
      }
    } catch (error) {
      const now = performance.now();
      running?.rejected(operation, now - last);
      whole.rejected(operation, now - began);
      throw error;
    }
    whole.allowed(operation, last - began);
    timeline?.reached(done);
  };
}

export function admissionChain(plugins: readonly Plugin[], env: Environment): Admission {
  const metrics = env.once(admissionMetrics);
  const all = plugins.map((plugin) => ({ name: plugin.name, ...plugin.steps(env) }));
  function stageOf(type: StageType, field: 'mutate' | 'validate'): (request: AdmissionRequest) => Promise<void> {
    const parts = all.flatMap(({ name, [field]: steps }) =>
      steps ? { steps, times: metrics.ofPlugin(name, type) } : [],
    );
    return stage(type, parts, metrics.ofStage(type));
  }
  return { mutate: stageOf('admit', 'mutate'), validate: stageOf('validate', 'validate') };
}
