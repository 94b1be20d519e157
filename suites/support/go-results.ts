// Reads the results of Go's tests.
import type { Result } from './suite.ts';

interface GinkgoSpec {
  readonly ContainerHierarchyTexts: readonly string[] | null;
  readonly LeafNodeType: string;
  readonly LeafNodeText: string;
  readonly State: string;
  readonly NumAttempts: number;
  readonly Failure?: { readonly Message: string };
}

const SHOWN = 2000;

/** From a JSON report. Set-up counts only if it fails. */
export function ginkgoResults(report: string): Result[] {
  const suites: { SpecReports: GinkgoSpec[] | null }[] = JSON.parse(report);
  return suites
    .flatMap((suite) => suite.SpecReports ?? [])
    .flatMap((spec): Result[] => {
      const name = [...(spec.ContainerHierarchyTexts ?? []), spec.LeafNodeText || spec.LeafNodeType].join(' ');
      if (spec.State === 'skipped' || spec.State === 'pending') return [];
      if (spec.State === 'passed')
        return spec.LeafNodeType === 'It' ? [{ name, wasRepeated: spec.NumAttempts > 1 }] : [];
      return [{ name, failure: (spec.Failure?.Message ?? spec.State).slice(0, SHOWN) }];
    });
}

/** From the output of `-test.v`. A test with subtests counts beside them, since it has assertions of its own. */
export function goResults(output: string): Result[] {
  return [...output.matchAll(/^ *--- (PASS|FAIL): (\S+) \(/gm)].map(([, state, name = '']) => {
    if (state === 'PASS') return { name };
    const start = output.indexOf(`=== RUN   ${name}\n`);
    return { name, failure: output.slice(start, start + SHOWN) };
  });
}
