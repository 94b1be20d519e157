// A profile of the processor, in the format that `go tool pprof` opens.
import type { Profiler } from 'node:inspector';
import { Session } from 'node:inspector/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

/** As in Go. */
const INTERVAL_MICROS = 10_000;
const PERIOD_NANOS = 1000 * INTERVAL_MICROS;
/** The fields of pprof's message Profile. */
const PROFILE = {
  sampleType: 1,
  sample: 2,
  location: 4,
  function: 5,
  text: 6,
  time: 9,
  duration: 10,
  periodType: 11,
  period: 12,
};

/** Each node of V8's tree becomes a location and a function with the node's id. */
function encode({ nodes, startTime, endTime }: Profiler.Profile, beganMs: number): Uint8Array {
  const out = new BinaryWriter();
  const texts = new Map([['', 0]]);
  const idOf = (text: string): number => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const integer = (field: number, value: number | bigint): unknown => out.tag(field, WireType.Varint).int64(value);
  /** `values` are its fields from 1 on. */
  function message(field: number, values: readonly number[], writeRest?: () => void): void {
    out.tag(field, WireType.LengthDelimited).fork();
    for (const [index, value] of values.entries()) integer(index + 1, value);
    writeRest?.();
    out.join();
  }

  message(PROFILE.sampleType, [idOf('samples'), idOf('count')]);
  for (const field of [PROFILE.sampleType, PROFILE.periodType]) message(field, [idOf('cpu'), idOf('nanoseconds')]);
  integer(PROFILE.period, PERIOD_NANOS);
  integer(PROFILE.time, BigInt(beganMs) * 1_000_000n);
  integer(PROFILE.duration, 1000 * Math.round(endTime - startTime));

  const parents = new Map(nodes.flatMap(({ id, children = [] }) => children.map((child) => [child, id])));
  for (const { id, hitCount, callFrame } of nodes) {
    const { functionName, url, lineNumber } = callFrame;
    const name = idOf(functionName || '(anonymous)');
    message(PROFILE.function, [id, name, name, idOf(url), lineNumber + 1]);
    message(PROFILE.location, [id], () => message(4, [id, lineNumber + 1]));
    if (!hitCount || functionName === '(idle)') continue;
    message(PROFILE.sample, [], () => {
      // Up to the root, which is no function.
      for (let at = id; parents.has(at); at = parents.get(at) as number) integer(1, at);
      integer(2, hitCount);
      integer(2, hitCount * PERIOD_NANOS);
    });
  }
  for (const text of texts.keys()) out.tag(PROFILE.text, WireType.LengthDelimited).string(text);
  return out.finish();
}

let session: Session | undefined;

export const isProfiling = (): boolean => session !== undefined;

/** Samples the thread for that long, or until `signal` ends it. The session is within the process, and opens no port. */
export async function takeProfile(milliseconds: number, signal: AbortSignal): Promise<Buffer> {
  session = new Session();
  try {
    session.connect();
    await session.post('Profiler.enable');
    await session.post('Profiler.setSamplingInterval', { interval: INTERVAL_MICROS });
    await session.post('Profiler.start');
    const beganMs = Date.now();
    await sleep(milliseconds, undefined, { signal }).catch(() => {});
    const { profile } = await session.post('Profiler.stop');
    return await promisify(gzip)(encode(profile, beganMs));
  } finally {
    session.disconnect();
    session = undefined;
  }
}
