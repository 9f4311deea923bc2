import { parseArgs } from 'node:util';
import { formatFilterAgreement, runFilterAgreement } from './filters/index.js';
import { formatFixAgreement, runFixAgreement } from './fixes/index.js';
import { formatForecastAgreement, runForecastAgreement } from './forecasts/index.js';

const PARTS = ['filters', 'fixes', 'forecasts'];
const VERSIONS = ['1.29', '1.32', '1.34'];
const USAGE =
  'Usage: npm run agreement -- [filters|fixes|forecasts] [VERSION...] [--gated] [--pairs N] [--fixes N] [--releases N] [--seed N]';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    pairs: { type: 'string', default: '50000' },
    fixes: { type: 'string', default: '300' },
    releases: { type: 'string', default: '200' },
    gated: { type: 'boolean', default: false },
    seed: { type: 'string', default: '1' },
  },
});
const parts = positionals.filter((word) => PARTS.includes(word));
const versions = positionals.filter((word) => !PARTS.includes(word));
const [pairs, fixes, releases, seed] = [values.pairs, values.fixes, values.releases, values.seed].map(Number);
if (
  versions.some((version) => !/^1\.\d+(\.\d+)?$/.test(version)) ||
  !(pairs > 0 && fixes > 0 && releases > 0) ||
  !Number.isInteger(seed)
) {
  console.error(USAGE);
  process.exit(2);
}
const versionsFor = (part, defaults) =>
  parts.length > 0 && !parts.includes(part) ? [] : versions.length > 0 ? versions : defaults;

for (const version of versionsFor('filters', values.gated ? ['1.34'] : VERSIONS)) {
  const result = await runFilterAgreement({ version, pairs, seed, gated: values.gated });
  console.log(`${formatFilterAgreement(result)}\n`);
  if (result.differences.length > 0) process.exitCode = 1;
}
for (const version of versionsFor('fixes', VERSIONS.slice(-1))) {
  const result = await runFixAgreement({ version, fixes, seed });
  console.log(`${formatFixAgreement(result)}\n`);
  if (result.failures.length > 0) process.exitCode = 1;
}
for (const version of versionsFor('forecasts', VERSIONS.slice(-1))) {
  const result = await runForecastAgreement({ version, releases, seed });
  console.log(`${formatForecastAgreement(result)}\n`);
  if (result.failures.length > 0) process.exitCode = 1;
}
