/** Which folders under src/ each one may import. */
const mayImport = {
  model: ['util'],
  state: [],
  config: ['util'],
  telemetry: [],
  engine: ['model', 'util'],
  cluster: ['model', 'util'],
  access: ['engine', 'model'],
  slack: ['model'],
  terminal: [],
};

const layer = ([folder, allowed]) => ({
  name: `${folder}-imports`,
  severity: 'error',
  from: { path: `^src/${folder}/` },
  to: { path: '^src/', pathNot: `^src/(${[folder, ...allowed].join('|')})/`, dependencyTypesNot: ['type-only'] },
});

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(layer),
    { name: 'src-stands-alone', severity: 'error', from: { path: '^src/' }, to: { path: '^(commands|test)/' } },
    { name: 'commands-ship-without-tests', severity: 'error', from: { path: '^commands/' }, to: { path: '^test/' } },
    {
      name: 'fixes-know-no-cause',
      severity: 'error',
      from: { path: '^src/engine/(fixes|filters)/' },
      to: { path: '^src/engine/causes/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
