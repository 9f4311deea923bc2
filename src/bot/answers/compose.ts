import { isEverything } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { Diagnosis } from '../../engine/index.js';
import { describeGaps, renderForViewer, type Target } from '../../engine/index.js';
import type { Snapshot } from '../../model/snapshot.js';
import { render, type Viewer } from '../../model/text.js';
import type { Message } from '../../slack/blocks.js';
import { briefMessage, detailMessage, wholeMessage } from '../../slack/diagnosis/messages.js';
import { nodesMessage } from '../../slack/diagnosis/nodes.js';
import { link, literal, words } from '../../slack/mrkdwn.js';
import type { Audience } from '../core/audience.js';
import { diagnoseTarget } from '../core/diagnose.js';
import { Refusal } from '../core/refusal.js';
import type { Answer, AnswerJob } from './delivery.js';
import { interpret, noSuchNamespace } from './interpret.js';
import { listMessage } from './messages/list.js';
import { pickerMessage } from './messages/picker.js';
import type { AnswerQuestion } from './request.js';
import { isNamespace } from './resolve.js';
import { survey } from './survey.js';

/** `aside` is for the person alone, wherever the answer would have gone. */
export type Composed = { readonly answer: Answer } | { readonly aside: Message };

interface PinnedJob extends AnswerJob {
  readonly snapshot: Snapshot;
  readonly viewer: Viewer;
}

const namesCluster = ({ services }: AnswerJob) => services.config.clusters.length > 1;

/** Where a pick from a picker or a list is to be answered. */
const pickContext = ({ services, origin, audience }: AnswerJob) => ({
  cluster: services.cluster.name,
  private: audience.private,
  threadTs: origin.threadTs,
});

function remarksOf({ origin, audience }: AnswerJob, ...sentences: (string | undefined)[]): string[] {
  const asker = !audience.private && origin.userName;
  const credit = asker ? [`${origin.rechecks ? 'Re-checked' : 'Asked'} by ${literal(asker)}.`] : [];
  return [...sentences.flatMap((sentence) => (sentence ? [words(sentence)] : [])), ...credit];
}

async function diagnosisOf(
  { services, snapshot, viewer }: PinnedJob,
  target: Target,
  fixes: boolean,
): Promise<Diagnosis> {
  return renderForViewer(await diagnoseTarget(services, snapshot, target, { fixes }), viewer);
}

async function threadLink({ services, origin }: AnswerJob, target: Target): Promise<string[]> {
  const posted = (await services.features.findThread(services, target))?.message;
  const url = posted && posted.ts !== origin.threadTs && (await services.slack.permalink(posted));
  return url ? [`This has ${link(url, 'an alert thread')}.`] : [];
}

async function explain(job: PinnedJob, target: Target, remark: string | undefined): Promise<Composed> {
  const { services } = job;
  const diagnosis = await diagnosisOf(job, target, true);
  const [offers, links] = await Promise.all([
    services.features.offerFixes(services, target, diagnosis),
    threadLink(job, target),
  ]);
  const subject = { cluster: services.cluster.name, target };
  const shown = (more?: string) => ({
    offers,
    subject,
    docsUrl: services.config.diagnosis.docsUrl,
    namesCluster: namesCluster(job),
    remarks: [...links, ...remarksOf(job, remark, more)],
  });
  const answer: Answer = {
    target,
    whole: (more) => wholeMessage(diagnosis, shown(more)),
    split: () => ({ brief: briefMessage(diagnosis, shown()), detail: detailMessage(diagnosis, offers, subject) }),
  };
  return { answer };
}

const LISTED_KINDS = /^(Pod|Deployment|ReplicaSet|StatefulSet|DaemonSet|Job)$/;

async function list(job: PinnedJob, namespace: string | undefined, partial: boolean): Promise<Composed> {
  const { services, snapshot, viewer } = job;
  const view = { snapshot, viewer };
  if (namespace && !isNamespace(namespace, view) && !snapshot.lacks('Namespace')) {
    throw new Refusal(noSuchNamespace(namespace, view));
  }
  const entries = await survey(services, view, namespace);
  const gaps = snapshot.gaps.filter(
    (gap) =>
      LISTED_KINDS.test(gap.kind) && gap.problem !== 'not-saved' && (!gap.namespace || viewer.canSee(gap.namespace)),
  );
  const notChecked = describeGaps(gaps).map((gap) => render(gap, viewer));
  const facts = {
    namespace,
    partial,
    notChecked,
    now: services.clock.now(),
    namesCluster: namesCluster(job),
    pick: pickContext(job),
  };
  return { answer: { whole: (more) => listMessage(entries, { ...facts, remarks: remarksOf(job, more) }) } };
}

/** Reads the same whether or not the namespace exists. */
function outOfScope(audience: Audience, namespace?: string): Refusal {
  const subject = namespace ? `The namespace \`${namespace}\` is not` : 'No namespace of this cluster is';
  return new Refusal(
    audience.private
      ? `${subject} open to you or to this channel; \`access.rules\` in the config decides that.`
      : `${subject} open to this channel. If you have access yourself, add \`--private\`.`,
  );
}

/** Works out the answer on a pinned snapshot. Throws a `Refusal`. */
export async function compose(asked: AnswerJob, question: AnswerQuestion, snapshot: Snapshot): Promise<Composed> {
  const { services, audience } = asked;
  const { cluster } = services;
  const scope = await audience.scopeIn(cluster.name);
  const viewer = viewerOf(scope, snapshot);
  const { namespace } = question.verb === 'list' ? question : question.query;
  if (namespace ? !viewer.canSee(namespace) : scope.length === 0) throw outOfScope(audience, namespace);

  const job = { ...asked, viewer, snapshot };
  if (question.verb === 'list') return list(job, namespace, !isEverything(scope));
  const meaning = await interpret(question.query, { snapshot, viewer }, cluster.lookup);
  if (meaning.is === 'namespace') return list(job, meaning.namespace, false);
  if (meaning.is === 'unclear') return { aside: pickerMessage(meaning.sentence, meaning.choices, pickContext(job)) };
  if (question.verb === 'nodes') return { aside: nodesMessage(await diagnosisOf(job, meaning.target, false)) };
  return explain(job, meaning.target, meaning.remark);
}
