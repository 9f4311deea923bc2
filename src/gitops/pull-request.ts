import { createHash } from 'node:crypto';
import type { ReportedFix } from '../engine/index.js';
import { differences } from '../model/difference.js';
import type { ObjectChange } from '../model/source.js';
import { kinded, list, say, type Text } from '../model/text.js';
import { GitOpsError } from './error.js';
import type { SourceEdit } from './find-edit.js';
import type { PullRequest } from './hosts/host.js';
import type { Clone } from './workspace/clone.js';

const MAX_REPEATS = 20;

/** Sentences whose only markup is backticks, as a diagnosis has them. */
export interface Description {
  /** The workload's kind, namespace and name. */
  readonly workload: string;
  readonly problem: string;
  readonly fix: string;
  readonly outcome: string;
  readonly notes: readonly string[];
  readonly requestedBy: string;
}

/** The changed lines alone, under their files' names. The lines around them may hold anything. */
export function changedLines({ diff }: Pick<SourceEdit, 'diff'>): string {
  return diff
    .split('\n')
    .filter(
      (line, index, lines) =>
        /^[+-]/.test(line) && !(line.startsWith('--- ') && lines[index + 1]?.startsWith('+++ b/')),
    )
    .map((line) => line.replace(/^\+\+\+ b\//, '# ').replace(/\r$/, ''))
    .join('\n');
}

/** Equal for two edits of the same lines on the same branch, wherever its head has moved to. */
export function editId(edit: SourceEdit, clone: Clone): string {
  return createHash('sha256')
    .update(JSON.stringify([clone.url, clone.branch, changedLines(edit)]))
    .digest('hex')
    .slice(0, 12);
}

export function baseOf({ branch, revision, url }: Clone): string {
  if (branch) return branch;
  throw new GitOpsError(
    say`The cluster follows ${revision ?? 'HEAD'} of ${url}, which is no branch, so no merge would reach it.`,
  );
}

/** Hosts act on mentions, issue numbers, links and `[skip ci]` even in a commit. A word joiner stops that, unseen. */
const defused = (text: string) => text.replace(/[@#![]|:(?=\/)|\bGH-|\bwww(?=\.)/gi, '$&\u2060');

function markdown(sentence: string): string {
  const escaped = (words: string) => defused(words).replace(/[\\*_[\]<>|~&$]/g, '\\$&');
  return sentence
    .split('`')
    .map((part, index, all) => (index % 2 === 1 && index < all.length - 1 ? `\`${part}\`` : escaped(part)))
    .join('');
}

function bodyOf({ problem, fix, outcome, notes, requestedBy }: Description): string {
  const proof = 'The source was rendered before and after this edit, and the difference is the fix';
  return [
    `**Problem:** ${markdown(problem)}`,
    `**Fix:** ${markdown(`${fix}. ${outcome}`)}`,
    `**Proof:** ${proof}${notes.length > 0 ? '. Note:' : ' and nothing else.'}`,
    ...(notes.length > 0 ? [notes.map((note) => `- ${markdown(note)}`).join('\n')] : []),
    `Opened by why-pending for ${markdown(requestedBy)}.`,
  ].join('\n\n');
}

/** The branch that is named after an edit, and the request from it, if there is one. */
export async function existingRequest(
  edit: SourceEdit,
  clone: Clone,
): Promise<{ branch: string; known?: PullRequest }> {
  for (let repeat = 1; repeat <= MAX_REPEATS; repeat++) {
    const branch = `why-pending/${editId(edit, clone)}${repeat > 1 ? `-${repeat}` : ''}`;
    const known = await clone.host.find(branch);
    // If it was merged and Git lacks the edit all the same, the mistake has been made again.
    if (known?.state !== 'merged') return { branch, known };
  }
  throw new GitOpsError(
    say`This edit has been merged into ${clone.url} and undone many times; something else writes that file.`,
  );
}

/**
 * Pushes the edit and opens the request. Each step first looks whether it is done, so a second click, a retry after a
 * crash and two racing processes all end with the same one.
 */
export async function openPullRequest(edit: SourceEdit, clone: Clone, description: Description): Promise<PullRequest> {
  const { host, url } = clone;
  const base = baseOf(clone);
  const { branch, known } = await existingRequest(edit, clone);
  if (known) return known;
  const title = defused(`Unblock ${description.workload}`);
  const trailer = `Why-Pending-Edit: ${editId(edit, clone)}`;
  const message = [
    title,
    defused(`Problem: ${description.problem}`),
    defused(`Fix: ${description.fix}.`),
    trailer,
  ].join('\n\n');
  const isPushed = async () => {
    const last = await clone.messageOn(branch);
    if (last === undefined || last.includes(trailer)) return last !== undefined;
    throw new GitOpsError(
      say`Someone else has pushed to the branch ${branch} of ${url}; open the request from it, or delete it.`,
    );
  };
  if (!(await isPushed())) {
    await clone.push(branch, edit.files, message).catch(async (error) => {
      if (!(await isPushed())) throw error;
    });
  }
  return host
    .open({ branch, base, title, body: bodyOf(description) })
    .catch(async (error) => (await host.find(branch)) ?? Promise.reject(error));
}

export const describeFile = (path: string, keys: readonly string[]) => say`${list(keys, 3)} in ${path}`;

const isImmutable = ({ before, after }: ObjectChange) =>
  ['Job', 'Pod', 'PersistentVolumeClaim'].includes(before.kind) ||
  differences(before, after).some(({ path }) => path[1] === 'volumeClaimTemplates');

/** What a person still has to do in the cluster, since a commit deletes nothing. */
export function stepsAfterSync({ atSource = [], steps }: ReportedFix): Text[] {
  const pods = steps
    .filter(({ verb, target }) => verb === 'delete' && target.kind === 'Pod')
    .map(({ target }) => kinded(target));
  return [
    ...atSource
      .filter(isImmutable)
      .map(({ before }) =>
        before.kind === 'StatefulSet'
          ? say`A sync cannot change this field: delete ${kinded(before)} with ${'--cascade=orphan'} first, and its unbound claims and their pods afterwards.`
          : say`A sync may not be able to change this field: if so, delete ${kinded(before)}, so that it is made again.`,
      ),
    ...(pods.length > 0
      ? [say`After the sync, delete ${list(pods, 3)}: its controller does not replace a stuck pod.`]
      : []),
  ];
}
