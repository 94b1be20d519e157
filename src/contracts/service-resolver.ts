export interface ServiceResolver {
  /** Where to dial a Service's port. Throws an error that says why there is nowhere. */
  resolve(namespace: string, name: string, port: number): { host: string; port: number };
}
