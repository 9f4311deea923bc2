const { readdirSync } = require('node:fs');

const BELOW_THE_BOT = [
  'access',
  'cluster',
  'config',
  'engine',
  'gitops',
  'model',
  'slack',
  'state',
  'telemetry',
  'util',
];

/** Which folders under src/ each one may import. Imports of types count. */
const mayImport = {
  util: [],
  telemetry: [],
  model: ['util'],
  state: ['util'],
  config: ['util'],
  engine: ['model', 'util'],
  cluster: ['model', 'util'],
  access: ['config', 'model'],
  gitops: ['access', 'config', 'engine', 'model', 'util'],
  slack: ['config', 'engine', 'model', 'util'],
  terminal: ['engine', 'model'],
  doctor: [...BELOW_THE_BOT, 'terminal'],
  bot: BELOW_THE_BOT,
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

/** A folder that the table leaves out may import nothing, so a new one has to be listed. */
const layers = readdirSync(`${__dirname}/src`, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) =>
    forbid(
      `${name}-imports`,
      { path: `^src/${name}/` },
      { path: '^src/', pathNot: `^src/(${[name, ...(mayImport[name] ?? [])].join('|')})/` },
    ),
  );

module.exports = {
  forbidden: [
    ...layers,
    forbid('src-stands-alone', { path: '^src/' }, { path: '^(commands|test)/' }),
    forbid('commands-ship-without-tests', { path: '^commands/' }, { path: '^test/' }),
    forbid(
      'features-meet-in-core',
      { path: '^src/bot/([^/]+)/' },
      { path: '^src/bot/', pathNot: '^src/bot/($1|core)/' },
    ),
    forbid(
      'engine-has-one-entry',
      { path: '^(src|commands)/', pathNot: '^src/(engine/|index)' },
      { path: '^src/engine/', pathNot: '^src/engine/index' },
    ),
    forbid(
      'cause-folders-stand-alone',
      { path: '^src/engine/(causes|integrations)/([^/]+)/' },
      { path: '^src/engine/(causes|integrations)/[^/]+/', pathNot: '^src/engine/$1/$2/' },
    ),
    forbid(
      'causes-are-reached-through-precedence',
      { path: '^src/engine/', pathNot: '^src/engine/(causes|integrations)/' },
      { path: '^src/engine/(causes|integrations)/[^/]+/' },
    ),
    forbid(
      'causes-do-not-rank',
      { path: '^src/engine/(causes/[^/]+|integrations|facts)/' },
      { path: '^src/engine/(causes/precedence|pipeline/(rank|cause-runner))' },
    ),
    forbid(
      'fixes-know-no-cause',
      { path: '^src/engine/(fixes|simulation|filters|admission|facts)/' },
      { path: '^src/engine/causes/' },
    ),
    forbid('no-cycles', {}, { circular: true }),
    forbid('resolvable', {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
