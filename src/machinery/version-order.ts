const KUBERNETES_VERSION = /^v(\d+)(?:(alpha|beta)(\d+))?$/;

/** For sorting the most preferred first: `v2`, `v1`, `v2beta1`, `v1alpha2`, `v1alpha1`, then any other by its name. */
export function compareVersions(left: string, right: string): number {
  const [a, b] = [KUBERNETES_VERSION.exec(left), KUBERNETES_VERSION.exec(right)];
  if (!a || !b) return a ? -1 : b ? 1 : Number(left > right) - Number(left < right);
  const maturity = (match: RegExpExecArray): number => ['alpha', 'beta', undefined].indexOf(match[2]);
  return maturity(b) - maturity(a) || Number(b[1]) - Number(a[1]) || Number(b[3] ?? 0) - Number(a[3] ?? 0);
}
