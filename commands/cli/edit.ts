import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { connect } from '../../src/cluster/api/client.js';
import { LiveLookup } from '../../src/cluster/live/lookup.js';
import { loadGitOps } from '../../src/config/load.js';
import {
  investigate,
  type OriginSettings,
  type Report,
  type ReportedFix,
  type Sources,
} from '../../src/engine/index.js';
import type { SourceEdit } from '../../src/gitops/find-edit.js';
import { LocalSession } from '../../src/gitops/local-session.js';
import { originSettingsOf } from '../../src/gitops/origin-settings.js';
import { Remotes } from '../../src/gitops/remotes.js';
import { Checkout, isFolder } from '../../src/gitops/workspace/checkout.js';
import { render, say, type Text } from '../../src/model/text.js';
import { harmless } from '../../src/terminal/style.js';
import { print, UsageError } from './output.js';
import { parseQuestion, type SourceFlags, withLiveCluster, withSavedCluster } from './question.js';

interface EditFlags extends SourceFlags {
  readonly checkout: string;
  readonly fix?: string;
  readonly dryRun?: boolean;
  readonly value?: string;
  readonly path?: string;
  readonly values?: string[];
  readonly chart?: string[];
}

/** Standard output has the diff alone, so that it can be piped to `git apply`. */
const tell = (text: Text) => process.stderr.write(`${render(text)}\n`);

function pick({ fixes, summary, advice }: Report, number: number): ReportedFix {
  const fix = fixes[number - 1];
  if (!fix) {
    const lack =
      fixes.length > 0
        ? `There is no fix ${number}, only ${fixes.length}.`
        : advice === 'act'
          ? 'There is no fix to write.'
          : '';
    throw new Error(`${lack} ${render(summary)}`.trim());
  }
  if (fix.atSource?.length || fix.question) return fix;
  const other = fixes.findIndex(({ atSource }) => atSource?.length) + 1;
  throw new Error(
    `Fix ${number} changes no field of an existing object, so it has no edit: ${render(fix.title)}.${other > 0 ? ` Fix ${other} does: pass --fix ${other}.` : ''}`,
  );
}

async function answered(
  fix: ReportedFix,
  value: string | undefined,
  diagnose: (entered: { id: string; value: string }) => Promise<Report>,
) {
  const { question } = fix;
  if (!question && value !== undefined) throw new Error(`This fix takes no --value: ${render(fix.title)}.`);
  if (!question || (value === undefined && fix.atSource?.length)) return fix;
  if (value === undefined) throw new Error(`This fix needs a value, so pass --value: ${render(question.label)}.`);
  const [tried] = (await diagnose({ id: question.id, value })).fixes;
  if (!tried || tried.question?.error) throw new Error(render(tried?.question?.error ?? say`${value} cannot be used.`));
  return tried;
}

/** Looks first, so that an edit of two files is not left half made. */
function write({ checkout, files }: SourceEdit): void {
  for (const step of ['check', 'write']) {
    for (const { path, text } of files) {
      const file = checkout.resolve(path);
      try {
        if (step === 'write') {
          mkdirSync(dirname(file), { recursive: true });
          writeFileSync(file, text);
        } else if (existsSync(file)) accessSync(file, constants.W_OK);
      } catch (error) {
        throw new Error(`${path} cannot be written (${(error as NodeJS.ErrnoException).code}).`);
      }
    }
  }
}

async function editIn(checkout: Checkout, fix: ReportedFix, session: LocalSession, flags: EditFlags): Promise<void> {
  const edit = await session.editFor(fix);
  if (edit.checkout !== checkout)
    throw new Error(`The edit belongs in ${edit.checkout.location.repository}, not in this checkout.`);
  if (!flags.dryRun) write(edit);
  tell(say`${fix.title}. ${fix.outcome}`);
  await print(process.stdout.isTTY ? harmless(edit.diff) : edit.diff);
  const branch = await session.currentBranch();
  const followed = [...session.revisions].filter((revision) => branch && revision !== branch);
  for (const note of edit.notes) tell(say`! ${note}`);
  for (const revision of followed) tell(say`! The cluster follows ${revision}, and the checkout is on ${branch}.`);
  tell(
    flags.dryRun
      ? say`Proven by rendering. This was a dry run, so nothing is written.`
      : say`Proven by rendering, and written. Nothing is committed.`,
  );
}

export async function edit(words: string[], flags: EditFlags): Promise<void> {
  const question = parseQuestion(words, flags);
  const { target } = question;
  if (!target) throw new UsageError('Name the pod or workload to fix.');
  if (!/^[1-9]\d*$/.test(flags.fix ?? '1')) throw new UsageError('--fix takes the number of a fix, from 1.');
  if (flags.values && !flags.path && !flags.chart)
    throw new UsageError('--values needs --path or --chart, to say which chart they are for.');
  if (!isFolder(flags.checkout)) throw new Error(`The checkout ${flags.checkout} is not a folder.`);
  const missing = flags.chart?.find((path) => !existsSync(path));
  if (missing) throw new Error(`The chart ${missing} does not exist.`);
  const checkout = new Checkout(flags.checkout);
  const { config, gitSecrets } = loadGitOps();
  const cluster = config.clusters.find(({ context }) => context === flags.context) ?? config.clusters[0];
  const hubs: ReturnType<typeof connect>[] = [];
  const settings = originSettingsOf(config.gitops, cluster?.name ?? '', (context) => {
    const client = connect({ kubeconfig: flags.kubeconfig, context });
    hubs.push(client);
    return new LiveLookup(client);
  });
  const charts = (flags.chart ?? []).map((path) => resolve(path));
  const given =
    flags.path || flags.values
      ? { path: flags.path, valueFiles: flags.values, chart: flags.path ? undefined : basename(charts[0] ?? '') }
      : undefined;
  const origins: OriginSettings = given ? { declared: () => given } : settings;
  const run = async (sources: Sources, namespace: string) => {
    const diagnose = (entered?: { id: string; value: string }) =>
      investigate({ ...target, namespace }, sources, { origins, entered });
    const fix = await answered(pick(await diagnose(), Number(flags.fix ?? 1)), flags.value, diagnose);
    const view = { lookup: sources.lookup, version: sources.snapshot.version, origins };
    const session = new LocalSession(view, new Remotes(config.gitops, gitSecrets), checkout, charts);
    await editIn(checkout, fix, session, flags).finally(() => session.close());
  };
  const done = flags.filename ? withSavedCluster(question, flags, run) : withLiveCluster(question, flags, {}, run);
  await done.finally(() => {
    for (const hub of hubs) hub.close();
  });
}
