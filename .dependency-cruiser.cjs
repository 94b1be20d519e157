// The rooms of docs/architecture.md, top row first. A room imports only from rows below its own.
const rows = [
  ['cli', 'testing'],
  ['flags', 'manifests'],
  ['server'],
  ['controllers', 'aggregation', 'extensions'],
  ['resources', 'admission', 'discovery'],
  ['endpoints'],
  ['authn', 'authz', 'audit', 'flowcontrol'],
  ['registry', 'webhooks'],
  ['storage', 'http'],
  ['cel', 'kinds', 'observability'],
  ['http2', 'tls'],
  ['contracts'],
  ['turns'],
  ['machinery'],
];

const roomRules = rows.flatMap((row, index) =>
  row.map((room) => ({
    name: `${room}-imports-downwards`,
    severity: 'error',
    from: { path: `^src/${room}/` },
    to: { path: '^src/', pathNot: `^src/(${[room, ...rows.slice(index + 1).flat()].join('|')})/` },
  })),
);

module.exports = {
  forbidden: [
    ...roomRules,
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.ts$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
