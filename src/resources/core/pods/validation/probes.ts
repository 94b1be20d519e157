// Probes and lifecycle hooks, which share their ways of reaching a container.

import type {
  Container,
  HTTPGetAction,
  LifecycleHandler,
  Probe,
  ProbeHandler,
  SleepAction,
} from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { httpHeaderName, portName } from '../../../../machinery/validation/formats.ts';
import type { PodContext } from './context.ts';
import { checkStopSignal } from './stop-signal.ts';

export const HOOKS_AND_PROBES = ['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'] as const;

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'] as const;
const COUNTS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
] as const;

export function checkHooksAndProbes(container: Container, check: Check, pod: PodContext): void {
  const { lifecycle, livenessProbe, readinessProbe, startupProbe } = container;
  if (lifecycle?.postStart) checkHandler(lifecycle.postStart, check.at('lifecycle.postStart'), pod);
  if (lifecycle?.preStop) checkHandler(lifecycle.preStop, check.at('lifecycle.preStop'), pod);
  if (lifecycle?.stopSignal !== undefined)
    checkStopSignal(lifecycle.stopSignal, check.at('lifecycle.stopSignal'), pod.spec);
  if (livenessProbe) checkProbe(livenessProbe, check.at('livenessProbe'), pod, true);
  if (readinessProbe) checkProbe(readinessProbe, check.at('readinessProbe'), pod, false);
  if (startupProbe) checkProbe(startupProbe, check.at('startupProbe'), pod, true);
}

/** `restarts`: the container is stopped when this probe fails. */
function checkProbe(probe: Probe, check: Check, pod: PodContext, restarts: boolean): void {
  const { successThreshold, terminationGracePeriodSeconds: grace } = probe;
  checkHandler(probe, check, pod);
  for (const count of COUNTS) check.at(count).nonNegative(probe[count]);
  const atGrace = check.at('terminationGracePeriodSeconds');
  atGrace.positive(grace);
  if (restarts) check.at('successThreshold').holds(successThreshold === 1, successThreshold, 'must be 1');
  else atGrace.holds(grace === undefined, grace, 'must not be set for readinessProbes');
}

function checkHandler(handler: ProbeHandler & LifecycleHandler, check: Check, pod: PodContext): void {
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  if (exec) check.at('exec.command').present(exec.command);
  else if (httpGet) checkHttpGet(httpGet, check.at('httpGet'));
  else if (tcpSocket) checkPort(tcpSocket.port, check.at('tcpSocket.port'));
  else if (grpc) checkPort(grpc.port, check.at('grpc.port'));
  else if (sleep) checkSleep(sleep, check.at('sleep'), pod);
  else check.required('must specify a handler type');
  for (const extra of HANDLERS.filter((kind) => handler[kind]).slice(1)) {
    check.at(extra).forbidden('may not specify more than 1 handler type');
  }
}

function checkPort(port: number | string, check: Check): void {
  if (typeof port === 'string') check.matches(port, portName);
  else check.between(port, 1, 65535);
}

function checkHttpGet({ port, scheme, httpHeaders = [] }: HTTPGetAction, check: Check): void {
  checkPort(port, check.at('port'));
  check.at('scheme').oneOf(scheme, ['HTTP', 'HTTPS']);
  for (const { name } of httpHeaders) check.at('httpHeaders').matches(name, httpHeaderName);
}

function checkSleep({ seconds }: SleepAction, check: Check, { spec, allow }: PodContext): void {
  const grace = spec.terminationGracePeriodSeconds ?? 0;
  if (seconds >= (allow.zeroSleep ? 0 : 1) && seconds <= grace) return;
  const limit = `less than terminationGracePeriodSeconds (${grace})`;
  check.invalid(
    seconds,
    allow.zeroSleep
      ? `must be non-negative and ${limit}`
      : `must be greater than 0 and ${limit}. Enable AllowPodLifecycleSleepActionZeroValue feature gate for zero sleep.`,
  );
}
