import type { Writable } from 'node:stream';
import { StatusError } from '../../machinery/errors/status-error.ts';
import { MAX_TIMER_MS } from '../../machinery/time.ts';
import { gzipSink } from '../../net/gzip-sink.ts';
import { isWebSocket } from '../../net/websocket-request.ts';
import { parseRevision } from '../../registry/revisions.ts';
import { Selection } from '../../registry/selection.ts';
import { list } from '../../registry/verbs/list.ts';
import { tooOldToWatch } from '../../registry/verbs/watch.ts';
import type { Api } from '../api.ts';
import type { ApiRequest } from '../api-request.ts';
import { type ListOptions, listOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { asksForGzip, markedAsGzip } from '../send.ts';
import { WatchEncoder } from '../watch-encoder.ts';
import { WatchQueue } from '../watch-queue.ts';
import { WatchStream } from '../watch-stream.ts';
import type { Routed } from './handler.ts';

const BOOKMARK_INTERVAL_MS = 60_000;

export async function handleWatch({ api, request, target, namespace, name }: Routed): Promise<void> {
  const { resource } = target;
  const { collection } = resource.repository;
  const encoder = new WatchEncoder(api.catalog, new Presenter(api, target, request, 'watch'));
  const options = listOptions(request, resource, namespace, { name, features: api.catalog.features });
  const asked = parseRevision(options.resourceVersion ?? '');
  const withInitial = options.sendInitialEvents ?? asked === 0;
  const resumes = !withInitial && asked > 0;
  const { features } = api.catalog;
  const isWatchList =
    options.allowWatchBookmarks && (options.sendInitialEvents ?? (withInitial && features.has('WatchList')));

  api.watchQuota.take(request);
  const { exchange, pace } = request;
  const sink = isWebSocket(exchange)
    ? (await import('../streaming/watch-socket.ts')).openWatchSocket(request, encoder.contentType)
    : openStream(request, encoder.contentType, isWatchList && features.has('WatchListCompression'));
  if (!sink) return;
  const isCostly = options.selection.mayWait || options.selection.isLong;
  const selection = isCostly ? new Selection(resource, namespace) : options.selection;
  const narrower = isCostly ? options.selection : undefined;

  let start = resumes ? asked : collection.store.revision;
  let stream: WatchStream;
  try {
    const initial = withInitial
      ? await list(api.registry, resource, { selection, resourceVersion: String(asked) }, request)
      : undefined;
    if (initial) start = Number(initial.metadata.resourceVersion);
    if (initial && resource.repository.readsMayWait) await resource.repository.prefetch(initial.entries, request);
    if (resumes) await collection.history.require(asked);
    if (sink.destroyed) return;
    const queue = new WatchQueue(collection, options.selection.range, start);
    api.watchQuota.admitResumed(request, options.selection, queue);
    stream = new WatchStream({
      selection,
      narrower,
      queue,
      encoder,
      sink,
      pace,
      context: request,
      abort: () => exchange.abort(),
      onSent(bytes) {
        request.sentBytes += bytes;
        request.watchSeries?.sent(bytes);
      },
    });
    stream.startWith(initial?.entries ?? []);
  } catch (error) {
    const refusal = tooOldToWatch(error, asked);
    if (!(refusal instanceof StatusError)) throw refusal;
    return void sink.end(encoder.error(refusal));
  }
  request.watcher = stream;
  sink.once('close', resource.watchers.add(stream));
  if (isWatchList)
    stream.bookmark(encoder.initialEventsEnd(), () =>
      request.watchSeries?.listed(performance.now() - request.startedAt),
    );
  endInTime(api, stream, sink, options);
}

function openStream(request: ApiRequest, contentType: string, mayCompress: boolean): Writable {
  const headers = request.responseHeaders(contentType);
  return mayCompress && asksForGzip(request)
    ? gzipSink(request.exchange.open(200, markedAsGzip(headers)))
    : request.exchange.open(200, headers);
}

function endInTime(api: Api, stream: WatchStream, sink: Writable, options: ListOptions): void {
  const end = (): void => stream.end();
  const bookmark = (): void => stream.bookmark();
  const timeoutMs = Math.min(
    options.timeoutSeconds > 0 ? options.timeoutSeconds * 1000 : api.minWatchMs * (1 + Math.random()),
    MAX_TIMER_MS,
  );
  const timers = [setTimeout(end, timeoutMs)];
  // The last bookmark lets the client's next watch start from a recent revision.
  if (timeoutMs > 2000 && options.allowWatchBookmarks)
    timers.push(setTimeout(bookmark, timeoutMs - 2000), setInterval(bookmark, BOOKMARK_INTERVAL_MS));
  api.watches.add(end);
  sink.once('close', () => {
    api.watches.delete(end);
    for (const timer of timers) clearTimeout(timer);
  });
}
