export interface ServiceResolver {
  /** Where to dial a Service's port. Throws an error that says why there is nowhere. */
  resolve(namespace: string, name: string, port: number): { host: string; port: number };
  /** Whether it is a program on this machine, which needs neither a stored Service nor endpoints. */
  isLocal?(namespace: string, name: string): boolean;
}
