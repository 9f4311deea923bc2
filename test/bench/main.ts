import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { measure } from './measure.js';
import { report } from './report.js';

const { values } = parseArgs({
  options: { nodes: { type: 'string', default: '500,5000' }, 'skip-build': { type: 'boolean' } },
});
const sizes = values.nodes
  .split(',')
  .map(Number)
  .sort((a, b) => a - b);
if (!sizes.every((nodes) => Number.isInteger(nodes) && nodes >= 100 && nodes <= 50_000)) {
  console.error('--nodes takes sizes from 100 to 50000, such as 500,5000.');
  process.exit(2);
}
if (process.platform !== 'linux') {
  console.error('The benchmark reads peak memory from /proc, so it needs Linux.');
  process.exit(1);
}
if (!values['skip-build']) execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });

const runs = [];
for (const nodes of sizes.toReversed()) {
  const note = (step) => console.error(`[${Math.round(process.uptime())} s] ${nodes} nodes: ${step}`);
  runs.unshift(await measure(nodes, note));
  // A later size that fails should not take these figures with it.
  if (runs.length < sizes.length) console.error(report(runs));
}
console.log(report(runs));
