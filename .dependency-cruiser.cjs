// The folders of docs/architecture.md, top row first. A folder imports only from rows below its own.
const rows = [
  ['cli'],
  ['testing'],
  ['local'],
  ['server'],
  ['config'],
  ['pipeline'],
  ['controllers', 'simulation'],
  ['aggregation', 'crds'],
  ['resources'],
  ['admission', 'discovery'],
  ['endpoints'],
  ['authn', 'authz', 'audit', 'flowcontrol'],
  ['registry', 'webhooks'],
  ['storage'],
  ['net'],
  ['cel', 'kind-helpers', 'observability'],
  ['contracts'],
  ['releases', 'turns'],
  ['machinery'],
];

const folderRules = rows.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder}-imports-downwards`,
    severity: 'error',
    from: { path: `^src/${folder}/` },
    to: { path: '^src/', pathNot: `^src/(${[folder, ...rows.slice(index + 1).flat()].join('|')})/` },
  })),
);

module.exports = {
  forbidden: [
    ...folderRules,
    {
      name: 'every-folder-has-a-row',
      severity: 'error',
      from: {},
      to: { path: '^src/[^/]+/', pathNot: `^src/(${rows.flat().join('|')})/` },
    },
    {
      name: 'simulation-is-loaded-on-demand',
      severity: 'error',
      from: { pathNot: '^src/simulation/' },
      to: { path: '^src/simulation/', dependencyTypesNot: ['dynamic-import', 'type-only'] },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    // Fixtures are for tests alone.
    exclude: { path: '(\\.test|/fixtures)\\.ts$' },
    // Imports of types count too.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
