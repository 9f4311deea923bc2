import { createHash } from 'node:crypto';
import { say } from '../model/text.js';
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

/**
 * Pushes the edit to a branch named after it, and opens the request. Each step first looks whether it is done, so a
 * second click, a retry after a crash and two racing processes all end with the same one.
 */
export async function openPullRequest(edit: SourceEdit, clone: Clone, description: Description): Promise<PullRequest> {
  const { host, url } = clone;
  const [base, id] = [baseOf(clone), editId(edit, clone)];
  const title = defused(`Unblock ${description.workload}`);
  const trailer = `Why-Pending-Edit: ${id}`;
  const message = [
    title,
    defused(`Problem: ${description.problem}`),
    defused(`Fix: ${description.fix}.`),
    trailer,
  ].join('\n\n');
  for (let repeat = 1; repeat <= MAX_REPEATS; repeat++) {
    const branch = `why-pending/${id}${repeat > 1 ? `-${repeat}` : ''}`;
    const known = await host.find(branch);
    // It was merged, and yet Git lacks the edit: the same mistake has been made again.
    if (known?.state === 'merged') continue;
    if (known) return known;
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
  throw new GitOpsError(
    say`This edit has been merged into ${url} and undone many times; something else writes that file.`,
  );
}
