/** By code unit, whatever the locale. */
export const compareText = (a = '', b = ''): number => (a < b ? -1 : a > b ? 1 : 0);
