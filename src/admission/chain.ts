import type { Admission, AdmissionRequest } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import type { ResourceInfo } from '../contracts/resources.ts';
import { qualifiedName } from '../machinery/errors/status-error.ts';
import type { Eventually } from '../machinery/object.ts';
import { betweenSteps } from '../turns/in-turns.ts';
import type { Plugin, Step } from './plugin.ts';

async function runAndPause(step: Step, request: AdmissionRequest): Promise<void> {
  await step.run(request);
  await betweenSteps(request.context);
}

/**
 * Runs in order the steps that apply to a request. Which those are is worked out once for each kind of request.
 * `before` and `done` are what a trace calls the work up to the stage, and the stage.
 */
function stage(steps: readonly Step[], before: string, done: string): (request: AdmissionRequest) => Eventually<void> {
  const known = new WeakMap<ResourceInfo, Map<string, readonly Step[]>>();

  function stepsFor({ resource, subresource, operation }: AdmissionRequest): readonly Step[] {
    const ofResource = known.get(resource) ?? new Map<string, readonly Step[]>();
    const key = subresource ? `${operation} ${subresource}` : operation;
    let found = ofResource.get(key);
    if (!found) {
      const name = qualifiedName(resource) + (subresource && `/${subresource}`);
      found = steps.filter(
        ({ resources, operations }) => (resources?.includes(name) ?? true) && (operations?.includes(operation) ?? true),
      );
      known.set(resource, ofResource.set(key, found));
    }
    return found;
  }

  function run(applying: readonly Step[], request: AdmissionRequest): Eventually<void> {
    for (const [index, step] of applying.entries()) {
      const pending = request.isLarge ? runAndPause(step, request) : step.run(request);
      if (pending) return pending.then(() => run(applying.slice(index + 1), request));
    }
    request.timeline?.reached(done);
  }

  return (request) => {
    request.timeline?.reached(before);
    return run(stepsFor(request), request);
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
    // Only a webhook asks for a second round, so a round that did not wait is the last.
    mutate: (request) => mutateOnce(request)?.then(() => (request.reinvoke ? mutateOnce(request) : undefined)),
    validate: stage(
      steps.flatMap(({ validate = [] }) => validate),
      'Validation done',
      'Validating admission done',
    ),
  };
}
