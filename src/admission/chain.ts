import type { Admission, AdmissionRequest } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import { qualifiedName } from '../machinery/errors/status-error.ts';
import { betweenSteps } from '../turns/in-turns.ts';
import type { Plugin, Step } from './plugin.ts';

/** Runs in order the steps that apply to a request. A trace calls the work up to the stage `before`, and the stage `done`. */
function stage(steps: readonly Step[], before: string, done: string): (request: AdmissionRequest) => Promise<void> {
  return async (request) => {
    const { resource, subresource, operation, timeline } = request;
    const name = qualifiedName(resource) + (subresource && `/${subresource}`);
    timeline?.reached(before);
    for (const step of steps) {
      if (step.resources?.includes(name) === false || step.operations?.includes(operation) === false) continue;
      await step.run(request);
      if (request.isLarge) await betweenSteps(request.context);
    }
    timeline?.reached(done);
  };
}

export function admissionChain(plugins: readonly Plugin[], env: Environment): Admission {
  const steps = plugins.map((plugin) => plugin.steps(env));
  const mutateOnce = stage(
    steps.flatMap(({ mutate = [] }) => mutate),
    'About to check admission control',
    'Mutating admission done',
  );
  return {
    async mutate(request) {
      await mutateOnce(request);
      if (request.reinvoke) await mutateOnce(request);
    },
    validate: stage(
      steps.flatMap(({ validate = [] }) => validate),
      'Validation done',
      'Validating admission done',
    ),
  };
}
