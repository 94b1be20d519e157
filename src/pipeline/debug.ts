// /debug/flags/v and /debug/pprof/profile, with which an admin looks into a running server.
import type { ApiRequest } from '../endpoints/api-request.ts';
import { sendText } from '../endpoints/send.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';
import { isProfiling, takeProfile } from '../observability/profile.ts';

const DEFAULT_SECONDS = 30;
/** Samples are held in memory until the end. */
const MAX_SECONDS = 300;

async function setVerbosity(request: ApiRequest, log: Logger): Promise<void> {
  if (request.exchange.method !== 'PUT') return sendText(request, 406, 'unsupported http method\n');
  const level = String(await request.exchange.readBody()).trim();
  if (!/^\d{1,9}$/.test(level))
    return sendText(request, 400, `failed set klog.logging.verbosity ${quote(level.slice(0, 20))}: invalid syntax\n`);
  log.verbosity = Number(level);
  sendText(request, 200, `successfully set klog.logging.verbosity to ${level}\n`);
}

async function sendProfile(request: ApiRequest, stopping: AbortSignal): Promise<void> {
  const asked = Number(request.query.get('seconds'));
  const seconds = Number.isInteger(asked) && asked > 0 ? asked : DEFAULT_SECONDS;
  if (seconds > MAX_SECONDS) return sendText(request, 400, `a profile lasts at most ${MAX_SECONDS} seconds\n`);
  if (isProfiling()) return sendText(request, 500, 'Could not enable CPU profiling: cpu profiling already in use\n');
  const profile = await takeProfile(1000 * seconds, AbortSignal.any([request.signal, stopping]));
  const headers = request.responseHeaders('application/octet-stream');
  request.exchange.send(200, { ...headers, 'content-disposition': 'attachment; filename="profile"' }, [profile]);
}

/** Returns false if there is nothing at the path. */
export async function handleDebug(request: ApiRequest, log: Logger, stopping: AbortSignal): Promise<boolean> {
  const { path } = request.access;
  if (path === '/debug/flags/v') await setVerbosity(request, log);
  else if (path === '/debug/pprof/profile') await sendProfile(request, stopping);
  else return false;
  return true;
}
