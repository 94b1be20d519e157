import { expect, test } from 'vitest';
import { ginkgoResults, goResults } from './go-results.ts';
import { verdictOn } from './verdict.ts';

test('a run fails below its floor, although no test has failed', () => {
  expect(verdictOn({ floor: 1 }, []).faults).toEqual(['0 passed, and the floor is 1']);
  expect(verdictOn({ floor: 1 }, [{ name: 'a' }])).toEqual({ passed: 1, faults: [] });
});

test('only what fails on the reference may fail', () => {
  const results = [{ name: 'a' }, { name: 'b', failure: 'no' }, { name: 'c', failure: 'nor this' }];
  expect(verdictOn({ floor: 1, failsOnReference: ['b'] }, results)).toEqual({ passed: 1, faults: ['c\nnor this'] });
});

test("Go's skipped tests have no result, and a failed one has its output", () => {
  const output = `=== RUN   TestA
=== RUN   TestA/b
    a_test.go:1: wrong
--- FAIL: TestA (0.00s)
    --- FAIL: TestA/b (0.00s)
    --- SKIP: TestA/c (0.00s)
    --- PASS: TestA/d (0.00s)
`;
  const failure = expect.stringContaining('wrong');
  expect(goResults(output)).toEqual([{ name: 'TestA', failure }, { name: 'TestA/b', failure }, { name: 'TestA/d' }]);
});

test("Ginkgo's set-up counts only if it fails", () => {
  const spec = (LeafNodeType, LeafNodeText, State, NumAttempts = 1) => ({
    LeafNodeType,
    LeafNodeText,
    State,
    NumAttempts,
  });
  const SpecReports = [
    spec('BeforeSuite', '', 'passed'),
    spec('It', 'a', 'passed', 2),
    spec('It', 'b', 'skipped'),
    spec('AfterSuite', '', 'panicked'),
  ];
  expect(ginkgoResults(JSON.stringify([{ SpecReports }]))).toEqual([
    { name: 'a', wasRepeated: true },
    { name: 'AfterSuite', failure: 'panicked' },
  ]);
});
