export type Server = 'keelson' | 'reference';

export interface Result {
  readonly name: string;
  /** Absent if it passed. */
  readonly failure?: string;
  /** It is not the result of the first attempt. */
  readonly wasRepeated?: boolean;
}

export interface Suite {
  /** How many of its tests pass on kube-apiserver. A run in which fewer pass fails. */
  readonly floor: number;
  /** There is no kube-apiserver of its release to run it on, so its floor is the number of its tests. */
  readonly lacksReference?: boolean;
  /** These may fail. Any other failure fails the run. */
  readonly failsOnReference?: readonly string[];
  /** Installs and builds what it needs. Tests that it skips have no result. */
  run(server: Server): Promise<Result[]>;
}
