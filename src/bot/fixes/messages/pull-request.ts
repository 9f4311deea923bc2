import type { Fix } from '../../../engine/index.js';
import type { PullRequest } from '../../../gitops/hosts/host.js';
import { describeFile } from '../../../gitops/pull-request.js';
import { render } from '../../../model/text.js';
import { context, MAX_SECTION, type Message, type Modal, message, modal, section } from '../../../slack/blocks.js';
import { code, codeBlock, link, mention, words } from '../../../slack/mrkdwn.js';
import { describeTarget } from '../../core/target.js';
import type { Followed } from '../pull-request/record.js';
import type { StoredOffer } from '../stored-offer.js';
import { type Carried, questionModal } from './modals.js';

export const PULL_REQUEST_QUESTION_VIEW = 'pull_request_question';
export const PULL_REQUEST_VIEW = 'pull_request_confirm';

const TITLE = 'Open pull request';

export const pullRequestNotice = (sentence: string): Modal => modal(TITLE, [section(words(sentence))]);

export const SEARCHING = pullRequestNotice(
  'Fetching the source, and proving the edit by rendering it. This can take a minute.',
);

export function pullRequestQuestion(
  offer: StoredOffer,
  carried: Carried,
  retry?: { value: string; problem: string },
): Modal {
  const { blocks } = questionModal(offer, carried, retry);
  return modal(TITLE, blocks as Parameters<typeof modal>[1], {
    callbackId: PULL_REQUEST_QUESTION_VIEW,
    submit: 'Find the edit',
    metadata: JSON.stringify(carried),
  });
}

interface Preview {
  readonly fix: Fix;
  readonly repository: string;
  readonly base: string;
  readonly files: readonly { path: string; keys: readonly string[] }[];
  readonly lines: string;
  readonly notes: readonly string[];
}

/** Submitting it is the confirmation. Nobody is asked to confirm an edit that they could not read in full. */
export function previewModal({ fix, repository, base, files, lines, notes }: Preview, carried: Carried): Modal {
  if (codeBlock(lines).length > MAX_SECTION) {
    return pullRequestNotice('The edit is too long to review here. `why-pending edit` makes it in a clone.');
  }
  const place = [`*Repository:* ${code(repository)}`, `*Branch:* ${code(base)}`];
  const edited = files.map(({ path, keys }) => `*Edit:* ${words(render(describeFile(path, keys)))}`);
  const proof = `Proven by rendering: the difference is this fix${notes.length > 0 ? '' : ' and nothing else'}.`;
  const blocks = [
    section(`*${words(fix.title)}.*\n${words(fix.outcome)}`),
    section([...place, ...edited].join('\n')),
    section(codeBlock(lines)),
    ...notes.map((note) => section(`*Note:* ${words(note)}`)),
    context(`${proof} The bot pushes a branch of its own, and never merges.`),
  ];
  return modal(TITLE, blocks, { callbackId: PULL_REQUEST_VIEW, submit: 'Open', metadata: JSON.stringify(carried) });
}

const linkTo = ({ url, number }: Pick<PullRequest, 'url' | 'number'>, noun: string) => link(url, `${noun} #${number}`);

function existing(pull: PullRequest, name: string): string {
  return pull.state === 'open'
    ? `This edit is open already, as ${name}.`
    : `This edit was proposed as ${name}, which was closed without being merged. It can be reopened there.`;
}

export const existingModal = (pull: PullRequest): Modal =>
  modal(TITLE, [section(existing(pull, linkTo(pull, 'pull request')))]);

export const existingMessage = (pull: PullRequest): Message =>
  message(existing(pull, `pull request #${pull.number}`), [section(existing(pull, linkTo(pull, 'pull request')))]);

export function openedMessage(followed: Followed): Message {
  const { request, number, repository, edited } = followed;
  const { person, offer } = request;
  const what = `for ${describeTarget(offer.subject)}: ${offer.title}.`;
  return message(`${person.name} opened pull request #${number} ${what}`, [
    section(`${mention(person.id)} opened ${linkTo(followed, 'pull request')} ${words(what)}`),
    context(
      `It changes ${words(edited.join(', and '))} of ${code(repository)}. Nothing happens until someone merges it.`,
    ),
  ]);
}

/** `clause` continues "Pull request #12". */
export function pullRequestNews(followed: Followed, clause: string): Message {
  return message(`Pull request #${followed.number} ${clause}`, [
    section(`${linkTo(followed, 'Pull request')} ${words(clause)}`),
  ]);
}
