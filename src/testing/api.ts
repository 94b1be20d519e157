/// <reference lib="esnext.disposable" preserve="true" />
// All the types that the package exports. This file imports nothing, since it is published as it stands.

export interface StartOptions {
  /** Files, folders and kustomizations, in any order. They are applied before `start` resolves. */
  readonly manifests?: readonly (string | URL)[];
  /** For manifests that name none, and for the admin's kubeconfig. It is made if need be. By default `'default'`. */
  readonly namespace?: string;
  /** How many simulated nodes to have. With any, workloads get pods, which run and become ready. */
  readonly nodes?: number;
  /** With `nodes`, the controllers to run, such as `['kubelet']`, or to leave out, such as `['-scheduler']`. */
  readonly controllers?: readonly string[];
  /** By `namespace/name`, the Services that are really a port of 127.0.0.1. See `routeService`. */
  readonly services?: Readonly<Record<string, number>>;
  /** The release of Kubernetes to be, such as `'1.31'`. By default `'1.34'`. */
  readonly release?: string;
  /** Any of the server's flags, such as `'--feature-gates=SidecarContainers=true'`. */
  readonly flags?: readonly string[];
  /** Collect garbage, finish deleting namespaces and so on, as a controller manager would. On by default. */
  readonly housekeeping?: boolean;
  /** Takes each line of the server's log, as `console.log` can. By default nothing is logged. */
  readonly log?: (line: string) => void;
}

export interface TestServer extends AsyncDisposable {
  /** Such as `https://127.0.0.1:41234`. */
  readonly url: string;
  /** The text of a kubeconfig for the user `admin`, who may do anything. */
  readonly kubeconfig: string;
  readonly faults: Faults;
  readonly requests: Requests;
  /** Only on a server with `nodes`. */
  readonly podScripts: PodScripts;
  readonly nodes: Nodes;
  /** Applies paths, texts of several lines, or objects, as `start` applies its `manifests`. */
  apply(manifests: Manifest | readonly Manifest[], options?: ApplyOptions): Promise<void>;
  /** Resolves once nothing but Leases has been written for a moment. Rejects, and says what is, if that never happens. */
  idle(options?: IdleOptions): Promise<void>;
  /** Sends the calls for a Service, written `namespace/name`, to a port of 127.0.0.1, and fills in empty CA bundles for it. */
  routeService(service: string, port: number): Promise<void>;
  /** What the program on that port needs for this server to trust it. */
  serviceTls(service: string): Promise<WebhookTls>;
  /** The text of a kubeconfig for someone else, who may do only what RBAC grants. */
  kubeconfigFor(identity: Identity): Promise<string>;
  /** What a webhook that listens on `127.0.0.1` or `localhost` needs for this server to trust it. */
  webhookTls(): Promise<WebhookTls>;
  /** Remembers every object as it is now. */
  snapshot(): Promise<Snapshot>;
  /** Puts every object back, by changes at new revisions that watches see. Faults, scripts and requests stay. */
  restore(snapshot: Snapshot): Promise<void>;
  /** Ends every connection and timer. It may be called more than once. */
  stop(): Promise<void>;
}

export type Manifest = string | URL | object;

export interface ApplyOptions {
  /** For objects that name none. By default that of `start`. */
  readonly namespace?: string;
}

export interface IdleOptions {
  /** By default 100. */
  readonly quietMs?: number;
  /** By default 10,000. */
  readonly timeoutMs?: number;
}

/** What happens to the containers that have all that is given. In names, `*` stands for any text. */
export interface PodScript {
  readonly image?: string;
  readonly labels?: Readonly<Record<string, string>>;
  /** The pod's. */
  readonly name?: string;
  readonly namespace?: string;
  /** Init containers are chosen only by this or by `image`. */
  readonly container?: string;
  /** How many pods it takes. By default all. */
  readonly times?: number;
  /** By default `Ready` for a container that always restarts, and `Exit` for any other or with an `exitCode`. */
  readonly outcome?: 'Ready' | 'NeverReady' | 'ImagePullBackOff' | 'CrashLoopBackOff' | 'OOMKilled' | 'Exit';
  /** By default 0 for `Exit`, and 1 for `CrashLoopBackOff`. */
  readonly exitCode?: number;
  /** From each start of the container until it is ready, or ends. */
  readonly afterMs?: number;
  /** How long it takes to stop when its pod is deleted, within the grace period. */
  readonly stopAfterMs?: number;
  /** What `kubectl logs` shows. */
  readonly logs?: string;
}

export interface PodScripts {
  /** It holds at once, for pods that already run too. Of several that match, the newest holds. */
  add(script: PodScript): ActivePodScript;
  /** Removes them all. Containers that have not ended for good then recover. */
  clear(): void;
}

export interface ActivePodScript extends Disposable {
  /** How many pods it has taken. */
  readonly hits: number;
  remove(): void;
}

export interface TakeDownOptions {
  /** As if it had been down for so long. By default pods put up with 300 seconds before they are evicted. */
  readonly forSeconds?: number;
}

export interface Nodes {
  /** Stops a node's kubelet. The node becomes unreachable, and its pods not ready. */
  takeDown(name: string, options?: TakeDownOptions): Promise<void>;
  bringUp(name: string): Promise<void>;
}

/** A service account is written `namespace/name`. */
export type Identity =
  { readonly serviceAccount: string } | { readonly user: string; readonly groups?: readonly string[] };

export interface WebhookTls {
  /** In PEM, as `https.createServer` takes it. */
  readonly cert: string;
  readonly key: string;
  /** In base64, for the webhook's `clientConfig`. */
  readonly caBundle: string;
}

/** It can be restored any number of times, on the server that took it. */
export interface Snapshot {
  /** The server's revision when it was taken. */
  readonly resourceVersion: string;
}

/** As in RBAC. A path that is no resource's has the lower-case HTTP method. */
export type Verb =
  'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection' | (string & {});

/** A request matches if it has all that is given. */
export interface RequestFilter {
  /** One, or any of several. */
  readonly verb?: Verb | readonly Verb[];
  /** The API group, which is `''` for the core one. */
  readonly group?: string;
  /** As in RBAC: `pods`, or `pods/status`, which `pods` does not match. */
  readonly resource?: string;
  readonly namespace?: string;
  /** A create that has only a `generateName` has none. */
  readonly name?: string;
  readonly user?: string;
  /** In place of `user`, as `namespace/name`. */
  readonly serviceAccount?: string;
  /** The URL's path, such as `/readyz`. */
  readonly path?: string;
}

/** What happens to the requests that match. It needs at least one of `status`, `drop`, `watch` and `delayMs`. */
export interface Fault extends RequestFilter {
  /** How many requests it strikes. By default all, until it is removed. */
  readonly times?: number;
  /** Waits first. Alone, it then lets the request go on. */
  readonly delayMs?: number;
  /** Answers with this code, from 400 to 599, and a Status. */
  readonly status?: number;
  /** The Status's reason. By default the usual one for the code: for 409 `AlreadyExists` on a create, else `Conflict`. */
  readonly reason?: string;
  readonly message?: string;
  /** Sends `Retry-After` with the status. */
  readonly retryAfterSeconds?: number;
  /** Breaks the connection without an answer. */
  readonly drop?: boolean;
  /** With `status` or `drop`: the write is made first, so that its client cannot know whether it was. */
  readonly stored?: boolean;
  /** Ends a watch as a timeout would, or with the 410 that makes an informer list again. Open ones are struck first. */
  readonly watch?: 'close' | 'expire';
}

export interface Faults {
  /** A request is struck by the first fault that matches it, once it has been authorized. */
  add(fault: Fault): ActiveFault;
  /** Removes them all. */
  clear(): void;
}

export interface ActiveFault extends Disposable {
  /** How many requests it has struck. */
  readonly hits: number;
  remove(): void;
}

/** Parts that do not apply are `''`. */
export interface RecordedRequest {
  readonly verb: Verb;
  readonly group: string;
  /** With its subresource, as in `pods/status`. */
  readonly resource: string;
  readonly namespace: string;
  readonly name: string;
  readonly user: string;
  readonly path: string;
  /** The HTTP status, or 0 if there has been no answer. */
  readonly status: number;
  /** When it arrived, such as `2025-01-31T12:00:00.123Z`. */
  readonly time: string;
  /** `json`, `merge`, `strategic` or `apply`. */
  readonly patchType: string;
  /** The name that a create, update or patch has in `managedFields`. */
  readonly fieldManager: string;
  readonly dryRun: boolean;
  /** The message of the Status with which it failed. */
  readonly error: string;
}

export interface PolicyRule {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  nonResourceURLs?: string[];
}

export interface NeededRules {
  /** For a ClusterRole. */
  cluster: PolicyRule[];
  /** For a Role in each namespace. */
  namespaces: Record<string, PolicyRule[]>;
}

/** What authenticated clients have asked. The server's own work makes no requests. */
export interface Requests {
  /** In order of arrival. Only the last 50,000 are kept. */
  list(filter?: RequestFilter): RecordedRequest[];
  /** The same as text, with a line for each, to print when a test has failed. */
  timeline(filter?: RequestFilter): string;
  /** The least RBAC rules that allow all that someone asked for, whether it was allowed or not. */
  rulesFor(identity: Identity): NeededRules;
  clear(): void;
}
