// kube-apiserver's flags for parts that keelson does not have.
import { boolean, duration, integer, list, noEffect, refused, text } from './pflag.ts';

const count = integer(0, 2 ** 31 - 1);

const IN_MEMORY = 'every object is always in memory';
const NO_PROFILES = 'the only profile is that of the processor, at /debug/pprof/profile';
const NO_ELECTION = 'every server holds elections, and none is elected to';
const NO_PEERS = 'no request is passed on to a server of another release';
const NO_NEWER_APIS = 'an emulated release serves its own APIs alone';

export const UNUSED_FLAGS = {
  'watch-cache': noEffect(boolean, IN_MEMORY),
  'watch-cache-sizes': noEffect(list, IN_MEMORY),
  'default-watch-cache-size': noEffect(count, IN_MEMORY),
  'delete-collection-workers': noEffect(count, 'deletes are admitted in order, and their commits overlap'),
  'etcd-count-metric-poll-period': noEffect(duration, 'objects are counted in memory at each scrape'),
  'etcd-db-metric-poll-interval': noEffect(duration, 'etcd is asked at each scrape'),
  'contention-profiling': noEffect(boolean, NO_PROFILES),
  'debug-socket-path': noEffect(text, NO_PROFILES),
  'coordinated-leadership-lease-duration': noEffect(duration, NO_ELECTION),
  'coordinated-leadership-renew-deadline': noEffect(duration, NO_ELECTION),
  'coordinated-leadership-retry-period': noEffect(duration, NO_ELECTION),
  'peer-advertise-ip': noEffect(text, NO_PEERS),
  'peer-advertise-port': noEffect(text, NO_PEERS),
  'peer-ca-file': noEffect(text, NO_PEERS),
  'apiserver-count': noEffect(count, 'servers are counted by their leases'),

  'admission-control': refused(list, 'it is deprecated: use --enable-admission-plugins', ''),
  'aggregator-reject-forwarding-redirect': refused(
    boolean,
    "a client would follow a backend's redirect with its credentials",
    'true',
  ),
  'cloud-provider': refused(text, 'no cloud provider is built in', '', 'external'),
  'emulation-forward-compatible': refused(boolean, NO_NEWER_APIS, 'false'),
  'runtime-config-emulation-forward-compatible': refused(boolean, NO_NEWER_APIS, 'false'),
  'enable-garbage-collector': refused(boolean, 'deletes always follow their propagation policy', 'true'),
  'enable-logs-handler': refused(boolean, "the machine's log files are not served", 'false'),
};
