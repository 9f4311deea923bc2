import type { Client } from '../../src/cluster/api/client.js';
import { ApiError, InputError } from '../../src/cluster/api/error.js';
import type { SavedSource } from '../../src/cluster/saved/assemble.js';
import type { Diagnosis } from '../../src/engine/index.js';
import { describeGaps, type Report, renderForViewer, type Sources } from '../../src/engine/index.js';
import { render } from '../../src/model/text.js';
import { formatDiagnosis, formatOverview } from '../../src/terminal/diagnosis.js';
import { terminalOf } from '../../src/terminal/style.js';
import { print, toYaml, UsageError } from './output.js';
import {
  answer,
  answerAssigned,
  parseQuestion,
  type SourceFlags,
  withLiveCluster,
  withSavedCluster,
} from './question.js';
import type { Question } from './target.js';
import { withoutUnapplied } from './unapplied.js';

interface ExplainFlags extends SourceFlags {
  readonly output: 'text' | 'json' | 'yaml';
  readonly logs?: boolean;
}

/** One diagnosis at a time: thousands of pods, each with a verdict on thousands of nodes, fit in no one string. */
async function printItems(reports: AsyncIterable<Report>, output: 'json' | 'yaml'): Promise<void> {
  let printed = 0;
  for await (const report of reports) {
    const first = printed++ === 0;
    const diagnosis = renderForViewer(report);
    if (output === 'yaml') await print((first ? 'items:\n' : '') + toYaml([diagnosis]));
    else await print((first ? '{\n  "items": [\n' : ',\n') + JSON.stringify(diagnosis, null, 2).replace(/^/gm, '    '));
  }
  if (printed === 0) await print(output === 'yaml' ? 'items: []\n' : '{\n  "items": []\n}\n');
  else if (output === 'json') await print('\n  ]\n}\n');
}

function formatOne(diagnosis: Diagnosis, output: ExplainFlags['output']): string {
  if (output === 'text') return formatDiagnosis(diagnosis, terminalOf(process.stdout, process.env));
  return output === 'json' ? `${JSON.stringify(diagnosis, null, 2)}\n` : toYaml(diagnosis);
}

async function printAnswer(question: Question, sources: Sources | SavedSource, namespace: string, flags: ExplainFlags) {
  const { snapshot } = sources;
  const { everywhere } = question;
  const target = question.target ?? question.custom;
  const podGaps = snapshot.gaps.filter(({ kind }) => kind === 'Pod');
  const caveats = describeGaps(podGaps).map((text) => render(text));
  const hasManifests = 'unapplied' in sources && sources.unapplied.length > 0;
  if (
    !target &&
    !hasManifests &&
    snapshot.tables.pods.all().length === 0 &&
    podGaps.some(({ detail, name }) => !detail && !name)
  ) {
    throw new Error(`It cannot be told what is stuck. Not checked: ${caveats.join(' ')}`);
  }
  const all = answer(question, sources, namespace, { logs: flags.logs });
  const reports = 'unapplied' in sources ? withoutUnapplied(all, sources, Boolean(target)) : all;
  const diagnoses: Diagnosis[] = [];
  if (!target && flags.output !== 'text') await printItems(reports, flags.output);
  else for await (const report of reports) diagnoses.push(renderForViewer(report));
  const [first] = diagnoses;
  if (first && target) await print(formatOne(first, flags.output));
  else if (first) await print(formatOverview(diagnoses, terminalOf(process.stdout, process.env)));
  else if (flags.output === 'text') await print(nothingStuck(sources, everywhere ? undefined : namespace));
  if (!target && !first) for (const caveat of caveats) process.stderr.write(`Not checked: ${caveat}\n`);
}

function nothingStuck({ snapshot }: Sources, namespace: string | undefined): string {
  if (!namespace) return 'No pod is stuck in any namespace.\n';
  if (
    !snapshot.lacks('Namespace') &&
    !snapshot.tables.namespaces.get(namespace) &&
    snapshot.podsIn(namespace).length === 0
  ) {
    throw new Error(`There is no namespace "${namespace}".`);
  }
  const elsewhere = snapshot.pendingPods.length > 0 ? ' Other namespaces have Pending pods: add -A.' : '';
  return `No pod is stuck in namespace "${namespace}".${elsewhere}\n`;
}

async function explainQuestion(question: Question, flags: ExplainFlags): Promise<void> {
  if (flags.filename) {
    const asked = { ...question, everywhere: question.everywhere || !question.namespace };
    return withSavedCluster(question, flags, (sources, namespace) => printAnswer(asked, sources, namespace, flags));
  }
  const { target } = question;
  const shortcut = async (client: Client, namespace: string) => {
    const report =
      target?.kind === 'Pod' && (await answerAssigned(client, { ...target, namespace }, { logs: flags.logs }));
    if (report) await print(formatOne(renderForViewer(report), flags.output));
    return Boolean(report);
  };
  await withLiveCluster(question, flags, { shortcut }, (sources, namespace) =>
    printAnswer(question, sources, namespace, flags),
  );
}

export async function explain(words: string[], flags: ExplainFlags): Promise<void> {
  const question = parseQuestion(words, flags);
  await explainQuestion(question, flags).catch((error: unknown) => {
    // Only the cluster can tell a custom resource's kind from a slip. Where it cannot be asked, both are worth saying.
    const { misuse } = question.custom ?? {};
    const isUnread = error instanceof InputError || error instanceof ApiError;
    throw misuse && isUnread
      ? new UsageError(`${misuse} It could not be looked up as a custom resource: ${error.message}`)
      : error;
  });
}
