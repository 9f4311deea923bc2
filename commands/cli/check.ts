import { type ReleaseFiles, readReleaseFiles } from '../../src/cluster/saved/release.js';
import { forecast, renderForecast, type Sources } from '../../src/engine/index.js';
import { formatForecast } from '../../src/terminal/forecast.js';
import { terminalOf } from '../../src/terminal/style.js';
import { print, toYaml, UsageError } from './output.js';
import { parseQuestion, type SourceFlags, withLiveCluster, withSavedCluster } from './question.js';

interface CheckFlags extends SourceFlags {
  readonly output: 'text' | 'json' | 'yaml';
  readonly drain?: string[];
  readonly lose?: string[];
  readonly against?: string[];
}

const WOULD_BE_STUCK = 3;

function checkUsage({ filename = [], drain = [], lose = [], against = [], context, kubeconfig }: CheckFlags): void {
  if (filename.length + drain.length + lose.length === 0)
    throw new UsageError('Say what to check: a release with -f, or nodes with --drain or --lose.');
  if ([...drain, ...lose].some((nodes) => !nodes.trim()))
    throw new UsageError("--drain and --lose take a node's name or a label selector, and one was empty.");
  if ([...filename, ...against].filter((path) => path === '-').length > 1)
    throw new UsageError('Standard input can be read only once.');
  if (against.length > 0 && (context || kubeconfig))
    throw new UsageError('--against reads saved files, so it cannot be combined with --context or --kubeconfig.');
}

async function printForecast(release: ReleaseFiles | undefined, sources: Sources, flags: CheckFlags): Promise<void> {
  const { drain, lose, output } = flags;
  const result = renderForecast(await forecast({ release: release?.manifests, drain, lose }, sources));
  const workloads = result.workloads.map(({ field, ...entry }) => ({
    ...entry,
    source: release?.locate(entry.workload, field),
  }));
  const located = { ...result, workloads };
  if (result.verdict === 'stuck') process.exitCode = WOULD_BE_STUCK;
  if (output === 'text') await print(formatForecast(located, terminalOf(process.stdout, process.env)));
  else await print(output === 'json' ? `${JSON.stringify(located, null, 2)}\n` : toYaml(located));
}

export async function check(flags: CheckFlags): Promise<void> {
  checkUsage(flags);
  const question = parseQuestion([], flags);
  let release: ReleaseFiles | undefined;
  // The files come first, so that a mistake in them does not wait for a large cluster to be read.
  const read = async (namespace: string | undefined) => {
    release = flags.filename && (await readReleaseFiles(flags.filename, { namespace }));
    return false;
  };
  const answer = (sources: Sources) => printForecast(release, sources, flags);
  if (!flags.against) return withLiveCluster(question, flags, { shortcut: (_, namespace) => read(namespace) }, answer);
  await read(question.namespace);
  await withSavedCluster(question, { filename: flags.against }, answer);
}
