/** An IPv6 address goes in brackets. */
export const joinHostPort = (host: string, port: number | string): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;
