import type { PodSpec } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';

const numbered = (start: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${start}${index + 1}`);

const LINUX =
  `ABRT ALRM BUS CHLD CLD CONT FPE HUP ILL INT IO IOT KILL PIPE POLL PROF PWR QUIT SEGV STKFLT STOP SYS TERM TRAP
  TSTP TTIN TTOU URG USR1 USR2 VTALRM WINCH XCPU XFSZ RTMIN RTMAX`.split(/\s+/);

const SIGNALS: ReadonlyMap<string, readonly string[]> = new Map([
  ['linux', [...LINUX, ...numbered('RTMIN+', 15), ...numbered('RTMAX-', 14)].map((name) => `SIG${name}`).sort()],
  ['windows', ['SIGKILL', 'SIGTERM']],
]);

export function checkStopSignal(signal: string, check: Check, { os }: PodSpec): void {
  const supported = os && SIGNALS.get(os.name);
  if (supported) check.oneOf(signal, supported);
  if (!os) check.forbidden('may not be set for containers with empty `spec.os.name`');
}
