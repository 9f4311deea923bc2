import { parseArgs } from 'node:util';
import { measureApiLoad } from './api-load.js';
import { compareCaches } from './caches.js';
import { apiLoadReport, machine, speedReport } from './report.js';
import { soak } from './soak.js';
import { measureSpeed } from './speed.js';

const USAGE = `Usage: npm run bench -- [speed] [load] [caches]  [soak] [--nodes 500,5000] [--minutes 30]
Without a part, it runs speed and load. Sizes are from 100 to 50000 nodes, and a soak lasts at least 3 minutes.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { nodes: { type: 'string', default: '500,5000' }, minutes: { type: 'string', default: '30' } },
});
const parts = new Set(positionals.length > 0 ? positionals : ['speed', 'load']);
const sizes = values.nodes
  .split(',')
  .map(Number)
  .sort((a, b) => a - b);
const isUsable =
  [...parts].every((part) => /^(speed|load|caches|soak)$/.test(part)) &&
  sizes.every((nodes) => Number.isInteger(nodes) && nodes >= 100 && nodes <= 50_000) &&
  Number(values.minutes) >= 3;
if (!isUsable || process.platform !== 'linux') {
  console.error(isUsable ? 'The benchmark reads memory from /proc, so it needs Linux.' : USAGE);
  process.exit(2);
}

const noting = (part) => (step) => console.error(`[${Math.round(process.uptime())} s] ${part}: ${step}`);
const sections = [machine()];
/** Each result is shown at once too, so that a later part that fails does not take it along. */
const shown = (text) => {
  console.error(`\n${text}\n`);
  return text;
};

// This part counts and does not time, so it runs while the first cluster is being filled.
const load = parts.has('load') ? measureApiLoad(noting('load')).then(apiLoadReport).then(shown) : undefined;
if (parts.has('speed')) {
  const runs = [];
  for (const nodes of sizes.toReversed()) {
    runs.unshift(await measureSpeed(nodes, noting(`${nodes} nodes`), load));
    if (runs.length < sizes.length) shown(speedReport(runs));
  }
  sections.push(speedReport(runs));
}
if (load) sections.push(await load);
if (parts.has('caches')) sections.push(await compareCaches(sizes[0]));
if (parts.has('soak')) sections.push(await soak(Number(values.minutes), noting('soak')));
console.log(sections.join('\n\n'));
