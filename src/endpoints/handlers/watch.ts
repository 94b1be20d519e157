import { isWebSocket } from '../../http/websocket-request.ts';
import { StatusError } from '../../machinery/errors/status-error.ts';
import { MAX_TIMER_MS } from '../../machinery/time.ts';
import { parseRevision, reachRevision } from '../../registry/revisions.ts';
import { Selection } from '../../registry/selection.ts';
import { watch } from '../../registry/verbs/watch.ts';
import { listOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { INITIAL_EVENTS_END } from '../table.ts';
import { WatchEncoder } from '../watch-encoder.ts';
import { WatchStream } from '../watch-stream.ts';
import type { Routed } from './handler.ts';

const BOOKMARK_INTERVAL_MS = 60_000;

export async function handleWatch({ api, request, target, namespace, name }: Routed): Promise<void> {
  const { resource } = target;
  const { store } = resource.repository.collection;
  const encoder = new WatchEncoder(api.catalog, new Presenter(api, target, request, 'watch'));
  const options = listOptions(request, resource, namespace, { name, features: api.catalog.features });
  const asked = parseRevision(options.resourceVersion ?? '');
  const withInitial = options.sendInitialEvents ?? asked === 0;

  api.watchQuota.take(request);
  const { exchange } = request;
  const sink = isWebSocket(exchange)
    ? (await import('../streaming/watch-socket.ts')).openWatchSocket(request, encoder.contentType)
    : exchange.open(200, request.responseHeaders(encoder.contentType));
  if (!sink) return;
  const { selection } = options;
  const [wide, narrow] = selection.mayWait ? [new Selection(resource, namespace), selection] : [selection, undefined];
  const stream = new WatchStream(wide, narrow, encoder, sink, () => exchange.abort());
  request.watcher = stream;
  let stop: () => void;
  try {
    if (withInitial) await Promise.all([reachRevision(store, asked), resource.index.prepare(wide)]);
    if (sink.destroyed) return;
    const started = watch(resource, stream, withInitial || asked === 0 ? undefined : asked, withInitial);
    stop = started.stop;
    stream.startWith(started.initial);
    const marksEnd = options.sendInitialEvents ?? (withInitial && api.catalog.features.has('WatchList'));
    if (marksEnd && options.allowWatchBookmarks)
      stream.send(encoder.bookmark(started.revision, { [INITIAL_EVENTS_END]: 'true' }));
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    stream.send(encoder.error(error));
    return stream.end();
  }

  const bookmark = (): void => {
    if (options.allowWatchBookmarks && store.revision >= asked) stream.send(encoder.bookmark(store.revision));
  };
  const end = (): void => stream.end();
  const timeoutMs = Math.min(
    options.timeoutSeconds > 0 ? options.timeoutSeconds * 1000 : api.minWatchMs * (1 + Math.random()),
    MAX_TIMER_MS,
  );
  const timers = [setTimeout(end, timeoutMs)];
  // The last bookmark lets the client's next watch start from a recent revision.
  if (timeoutMs > 2000)
    timers.push(setTimeout(bookmark, timeoutMs - 2000), setInterval(bookmark, BOOKMARK_INTERVAL_MS));
  api.watches.add(end);
  sink.once('close', () => {
    stop();
    api.watches.delete(end);
    for (const timer of timers) clearTimeout(timer);
  });
}
