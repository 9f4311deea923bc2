import { isEverything } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { Diagnosis } from '../../engine/index.js';
import {
  describeGaps,
  investigate,
  renderForViewer,
  type Sources,
  type Target,
  TargetError,
} from '../../engine/index.js';
import type { Snapshot } from '../../model/snapshot.js';
import { render, type Viewer } from '../../model/text.js';
import type { Message } from '../../slack/blocks.js';
import { briefMessage, detailMessage, wholeMessage } from '../../slack/diagnosis/messages.js';
import { nodesMessage } from '../../slack/diagnosis/nodes.js';
import { link, literal, words } from '../../slack/mrkdwn.js';
import { findThread } from '../alerts/threads.js';
import { outOfScope, Refusal } from '../core/audience.js';
import { sourcesOf } from '../core/diagnose.js';
import { offerFixes } from '../fixes/offer.js';
import type { Answer, Errand } from './delivery.js';
import { interpret, noSuchNamespace } from './interpret.js';
import { listMessage } from './messages/list.js';
import { pickerMessage } from './messages/picker.js';
import type { Question } from './request.js';
import { isNamespace } from './resolve.js';
import { survey } from './survey.js';

/** `aside` is for the person alone, wherever the answer would have gone. */
export type Composed = { readonly answer: Answer } | { readonly aside: Message };

interface Inquiry extends Errand {
  readonly sources: Sources;
  readonly viewer: Viewer;
}

const namesCluster = ({ services }: Errand) => services.config.clusters.length > 1;

/** Where a pick from a picker or a list is to be answered. */
const pickContext = ({ services, origin, audience }: Errand) => ({
  cluster: services.cluster.name,
  private: audience.private,
  threadTs: origin.threadTs,
});

function remarksOf({ origin, audience }: Errand, ...sentences: (string | undefined)[]): string[] {
  const asker = !audience.private && origin.userName;
  const credit = asker ? [`${origin.rechecks ? 'Re-checked' : 'Asked'} by ${literal(asker)}.`] : [];
  return [...sentences.flatMap((sentence) => (sentence ? [words(sentence)] : [])), ...credit];
}

async function diagnosisOf({ services, sources, viewer }: Inquiry, target: Target, fixes: boolean): Promise<Diagnosis> {
  const { cluster, config, metrics } = services;
  const stopTimer = metrics.diagnosisSeconds.startTimer({ cluster: cluster.name });
  try {
    const report = await investigate(target, sources, { fixes, logs: config.diagnosis.logLines });
    stopTimer();
    return renderForViewer(report, viewer);
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    const { reason } = cluster.health();
    throw new Refusal(error.problem === 'unreadable' && reason ? reason : error.message);
  }
}

async function threadLink({ services, origin }: Errand, diagnosis: Diagnosis): Promise<string[]> {
  const posted = (await findThread(services, diagnosis))?.message;
  const url = posted && posted.ts !== origin.threadTs && (await services.slack.permalink(posted));
  return url ? [`This has ${link(url, 'an alert thread')}.`] : [];
}

async function explain(inquiry: Inquiry, target: Target, remark: string | undefined): Promise<Composed> {
  const { services } = inquiry;
  const diagnosis = await diagnosisOf(inquiry, target, true);
  const [offers, links] = await Promise.all([offerFixes(services, target, diagnosis), threadLink(inquiry, diagnosis)]);
  const subject = { cluster: services.cluster.name, target };
  const shown = (more?: string) => ({
    offers,
    subject,
    docsUrl: services.config.diagnosis.docsUrl,
    namesCluster: namesCluster(inquiry),
    remarks: [...links, ...remarksOf(inquiry, remark, more)],
  });
  const answer: Answer = {
    target,
    whole: (more) => wholeMessage(diagnosis, shown(more)),
    split: () => ({ brief: briefMessage(diagnosis, shown()), detail: detailMessage(diagnosis, offers, subject) }),
  };
  return { answer };
}

const LISTED_KINDS = /^(Pod|Deployment|ReplicaSet|StatefulSet|DaemonSet|Job)$/;

async function list(inquiry: Inquiry, namespace: string | undefined, partial: boolean): Promise<Composed> {
  const { sources, viewer } = inquiry;
  const view = { snapshot: sources.snapshot, viewer };
  if (namespace && !isNamespace(namespace, view) && !view.snapshot.lacks('Namespace')) {
    throw new Refusal(noSuchNamespace(namespace, view));
  }
  const entries = await survey(sources, viewer, namespace);
  const gaps = view.snapshot.gaps.filter(
    (gap) =>
      LISTED_KINDS.test(gap.kind) && gap.problem !== 'not-saved' && (!gap.namespace || viewer.canSee(gap.namespace)),
  );
  const notChecked = describeGaps(gaps).map((gap) => render(gap, viewer));
  const facts = {
    namespace,
    partial,
    notChecked,
    now: sources.now,
    namesCluster: namesCluster(inquiry),
    pick: pickContext(inquiry),
  };
  return { answer: { whole: (more) => listMessage(entries, { ...facts, remarks: remarksOf(inquiry, more) }) } };
}

/** Works out the answer on a pinned snapshot. Throws a `Refusal`. */
export async function compose(errand: Errand, question: Question, snapshot: Snapshot): Promise<Composed> {
  const { services, audience } = errand;
  const { cluster } = services;
  const scope = await audience.scopeIn(cluster.name);
  const viewer = viewerOf(scope, snapshot);
  const { namespace } = question.verb === 'list' ? question : question.query;
  if (namespace ? !viewer.canSee(namespace) : scope.length === 0) throw outOfScope(audience, namespace);

  const inquiry = { ...errand, viewer, sources: sourcesOf(services, snapshot) };
  if (question.verb === 'list') return list(inquiry, namespace, !isEverything(scope));
  const meaning = await interpret(question.query, { snapshot, viewer }, cluster.lookup);
  if (meaning.is === 'namespace') return list(inquiry, meaning.namespace, false);
  if (meaning.is === 'unclear') return { aside: pickerMessage(meaning.sentence, meaning.choices, pickContext(errand)) };
  if (question.verb === 'nodes') return { aside: nodesMessage(await diagnosisOf(inquiry, meaning.target, false)) };
  return explain(inquiry, meaning.target, meaning.remark);
}
