// controller-runtime starts an etcd and waits for it to be healthy. This one stores nothing.
import { once } from 'node:events';
import { createServer, get, type IncomingMessage } from 'node:http';
import { basename, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { StartError } from '../../machinery/errors/start-error.ts';

/** Where the stand-in says that it is one. */
const ABOUT_PATH = '/keelson';
/** controller-runtime removes such a folder with its etcd, so nothing in it is worth a sync. */
const TEMPORARY_PREFIX = 'k8s_test_framework_';
const ASKING_MS = 5000;
/** Some launchers start the two programs at once. */
const PATIENCE_MS = 30_000;

interface StandIn {
  /** The folder that the suite chose for etcd, if it chose one. */
  readonly dataDir?: string;
}

export async function standInForEtcd(args: string[]): Promise<{ stop(): Promise<void> }> {
  const options = { 'listen-client-urls': { type: 'string' }, 'data-dir': { type: 'string' } } as const;
  // Go's flags take one dash or two.
  const { values } = parseArgs({ args: args.map((each) => each.replace(/^-(?=\w)/, '--')), options, strict: false });
  const [address = ''] = String(values['listen-client-urls']).split(',');
  if (!address.startsWith('http://') || !URL.canParse(address))
    throw new StartError('the stand-in for etcd needs an http URL in --listen-client-urls');
  const folder = values['data-dir'];
  const isKept = typeof folder === 'string' && folder !== '' && !basename(folder).startsWith(TEMPORARY_PREFIX);
  const about: StandIn = { dataDir: isKept ? resolve(folder, 'keelson') : undefined };

  const server = createServer(({ url }, response) => {
    const answer = url === '/health' ? { health: 'true', reason: '' } : url === ABOUT_PATH ? about : undefined;
    response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  });
  const { hostname, port } = new URL(address);
  await once(server.listen(Number(port), hostname.replace(/^\[|\]$/g, '')), 'listening');
  return { stop: async () => server.close().closeAllConnections() };
}

/** `undefined` if what answers at `address` is not the stand-in: a suite may bring a real etcd. */
export async function askStandIn(
  address: string,
  until = performance.now() + PATIENCE_MS,
): Promise<StandIn | undefined> {
  if (!address.startsWith('http://')) return undefined;
  try {
    const asking = get(new URL(ABOUT_PATH, address), { agent: false, signal: AbortSignal.timeout(ASKING_MS) });
    const [response] = (await once(asking, 'response')) as [IncomingMessage];
    const body = await text(response);
    return response.statusCode === 200 ? JSON.parse(body) : undefined;
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' && performance.now() < until;
    return isLate ? sleep(50).then(() => askStandIn(address, until)) : undefined;
  }
}
