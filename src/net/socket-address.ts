/** The name of a Unix socket as Node takes it. Go writes the zero that begins an abstract one as `@`. */
export const socketAddress = (name: string): string => name.replace(/^@/, '\0');
