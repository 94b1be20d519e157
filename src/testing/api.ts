/// <reference lib="esnext.disposable" preserve="true" />
// All the types that the package exports. This file imports nothing, since it is published as it stands.

export interface StartOptions {
  /** Files and folders of YAML and JSON, in any order. They are applied before `start` resolves. */
  readonly manifests?: readonly (string | URL)[];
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
  /** The text of a kubeconfig for someone else, who may do only what RBAC grants. */
  kubeconfigFor(identity: Identity): Promise<string>;
  /** What a webhook that listens on `127.0.0.1` or `localhost` needs for this server to trust it. */
  webhookTls(): Promise<WebhookTls>;
  /** Remembers every object as it is now. */
  snapshot(): Promise<Snapshot>;
  /** Puts every object back, by changes at new revisions that watches see. Faults and requests stay as they are. */
  restore(snapshot: Snapshot): Promise<void>;
  /** Ends every connection and timer. It may be called more than once. */
  stop(): Promise<void>;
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
  /** In order of arrival. */
  list(filter?: RequestFilter): RecordedRequest[];
  /** The least RBAC rules that allow all that someone asked for, whether it was allowed or not. */
  rulesFor(identity: Identity): NeededRules;
  clear(): void;
}
