/** JavaScript puts what lies past U+FFFF before U+E000, which only matters if both texts have one or the other. */
const HIGH = /[\ud800-\uffff]/;

export const sortsByCodeUnit = (text: string): boolean => !HIGH.test(text);

/** By the bytes of their UTF-8, as in Go and etcd, whatever the locale. */
export function compareText(a = '', b = ''): number {
  if (a === b) return 0;
  if (sortsByCodeUnit(a) || sortsByCodeUnit(b)) return a < b ? -1 : 1;
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
