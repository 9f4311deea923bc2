import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GitOpsError } from '../../../src/gitops/error.js';
import { editFor, folderWith, useRenderers } from '../../gitops/repository.js';
import { CLAIM_FIXES, POD_FIXES } from './fixes.js';
import { differingFields, faultOf, idOf, renderChart } from './oracle.js';

/* npm run charts -- FOLDER [NAME...]: how many fixes get a proven edit in the charts under FOLDER. It fetches nothing. */

const RELEASE = 'prod';
const origins = { declared: () => ({ path: 'chart', valueFiles: ['prod.yaml'] }) };

/** The chart's last workload, its first claim and its first claim template. Hooks are never stuck for long. */
function tasksIn(objects) {
  const kept = objects.filter(({ metadata }) => !metadata.annotations?.['helm.sh/hook']);
  const workloads = kept.filter(({ kind }) => ['Deployment', 'StatefulSet', 'DaemonSet'].includes(kind));
  const claims = [
    kept.find(({ kind }) => kind === 'PersistentVolumeClaim'),
    workloads.find(({ spec }) => spec.volumeClaimTemplates?.length),
  ];
  return [
    ...workloads.slice(-1).flatMap((object) => POD_FIXES.map((fix) => [idOf(object), ...fix])),
    ...claims.filter(Boolean).flatMap((object) => CLAIM_FIXES.map((fix) => [idOf(object), ...fix])),
  ];
}

function asLive(object) {
  const annotations = { ...object.metadata.annotations, 'meta.helm.sh/release-name': RELEASE };
  return JSON.parse(JSON.stringify({ ...object, metadata: { namespace: 'shop', ...object.metadata, annotations } }));
}

async function* measure(folder, name) {
  const given = join(folder, `${name}.yaml`);
  const root = folderWith({
    'prod.yaml': `# The values of production.\n${existsSync(given) ? readFileSync(given, 'utf8') : ''}`,
  });
  cpSync(join(folder, name), join(root, 'chart'), { recursive: true, dereference: true });
  let before = renderChart(root, RELEASE);
  const random = differingFields(before, renderChart(root, RELEASE));
  for (const [id, kind, title, change] of tasksIn(before)) {
    const live = before.find((object) => idOf(object) === id);
    const wanted = structuredClone(live);
    change(wanted);
    const started = performance.now();
    const edit = await editFor(root, asLive(live), asLive(wanted), { origins }).catch((error) =>
      error instanceof GitOpsError ? error : Promise.reject(error),
    );
    const result = { kind, seconds: (performance.now() - started) / 1000, what: `${name}: ${id}: ${title}` };
    if (edit instanceof GitOpsError) {
      yield { ...result, outcome: 'refused', why: edit.message };
      continue;
    }
    const oldText = readFileSync(join(root, 'prod.yaml'), 'utf8');
    for (const { path, text } of edit.files) writeFileSync(join(root, path), text);
    const after = renderChart(root, RELEASE);
    const why = faultOf({
      before,
      after,
      wanted,
      random,
      edit,
      oldText,
      newText: readFileSync(join(root, 'prod.yaml'), 'utf8'),
    });
    yield { ...result, outcome: why ? 'wrong' : 'proven', why, hasSideChanges: edit.sideChanges.length > 0 };
    before = after;
  }
  if (process.env.VERBOSE) console.log(readFileSync(join(root, 'prod.yaml'), 'utf8'));
  rmSync(root, { recursive: true });
}

const [folder, ...chosen] = process.argv.slice(2);
if (!folder)
  throw new Error('Name a folder of charts, each with its dependencies. NAME.yaml beside a chart gives it values.');
await useRenderers();
const names =
  chosen.length > 0 ? chosen : readdirSync(folder).filter((name) => existsSync(join(folder, name, 'Chart.yaml')));
const results = [];
const tally = (some) =>
  ['proven', 'refused', 'wrong']
    .map((outcome) => `${some.filter((each) => each.outcome === outcome).length} ${outcome}`)
    .join(', ');
for (const name of names) {
  const own = [];
  for await (const result of measure(folder, name)) {
    own.push(result);
    if (result.why) console.log(`  ${result.outcome}: ${result.what} (${result.seconds.toFixed(0)} s): ${result.why}`);
  }
  console.log(`${name}: ${tally(own)}`);
  results.push(...own);
}
for (const kind of new Set(results.map((each) => each.kind)))
  console.log(`${kind}: ${tally(results.filter((each) => each.kind === kind))}`);
const seconds = results.map((each) => each.seconds).sort((a, b) => a - b);
console.log(
  `${names.length} charts, ${results.length} fixes: ${tally(results)}; ${results.filter((each) => each.hasSideChanges).length} name other changes`,
);
console.log(
  `Seconds for a fix: median ${seconds[Math.floor(seconds.length / 2)].toFixed(1)}, longest ${seconds.at(-1).toFixed(1)}`,
);
process.exitCode = results.some(({ outcome }) => outcome === 'wrong') ? 1 : 0;
