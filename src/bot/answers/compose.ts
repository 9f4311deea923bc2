import { isEverything, type Scope } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import type { Diagnosis, PlannedChange } from '../../engine/index.js';
import { describeGaps, renderForecast, renderForViewer, type Target } from '../../engine/index.js';
import type { Snapshot } from '../../model/snapshot.js';
import { render } from '../../model/text.js';
import type { Message } from '../../slack/blocks.js';
import { briefMessage, detailMessage, wholeMessage } from '../../slack/diagnosis/messages.js';
import { nodesMessage } from '../../slack/diagnosis/nodes.js';
import { link, literal, words } from '../../slack/mrkdwn.js';
import { diagnoseTarget, forecastChange } from '../core/diagnose.js';
import { Refusal } from '../core/refusal.js';
import type { Answer, AnswerJob } from './delivery.js';
import { findInText } from './find.js';
import { cannotTell, choiceOf, interpret, MAX_CHOICES, noSuchNamespace, WHAT_ELSE } from './interpret.js';
import { forecastMessage, MAX_EXPLAINED } from './messages/forecast.js';
import { listMessage } from './messages/list.js';
import { alsoMessage, type Choice, pickerMessage } from './messages/picker.js';
import { isAway, searchRemark } from './other-clusters.js';
import type { AnswerQuestion, FreeText, Query } from './request.js';
import { gapsIn, isNamespace, type Named, type View } from './resolve.js';
import { survey } from './survey.js';

/**
 * `aside` is for the person alone, wherever the answer would have gone. `nothing` is set where this cluster has nothing
 * to show, so that the others are worth a look; it is `unsure` if the cache is incomplete.
 */
export type Composed = ({ readonly answer: Answer } | { readonly aside: Message }) & {
  readonly nothing?: 'sure' | 'unsure';
};

interface PinnedJob extends AnswerJob, View {
  readonly scope: Scope;
}

const namesCluster = ({ services }: AnswerJob) => services.config.clusters.length > 1;

/** Where a pick from a picker or a list is to be answered. */
const pickContext = ({ services, origin, audience }: AnswerJob) => ({
  cluster: services.cluster.name,
  private: audience.private,
  // A private message is not shown in a thread that has no replies yet.
  threadTs: audience.private && origin.threadTs === origin.ts ? undefined : origin.threadTs,
});

function remarksOf(job: AnswerJob, ...sentences: (string | undefined)[]): string[] {
  const { origin, audience } = job;
  const asker = !audience.private && origin.userName;
  const credit = asker ? [`${origin.rechecks ? 'Re-checked' : 'Asked'} by ${literal(asker)}.`] : [];
  return [...[searchRemark(job), ...sentences].flatMap((sentence) => (sentence ? [words(sentence)] : [])), ...credit];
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
  const [applied, offers, links] = await Promise.all([
    services.features.appliedFixOf(services, target, job.scope),
    services.features.offerFixes(services, target, diagnosis),
    threadLink(job, target),
  ]);
  const subject = { cluster: services.cluster.name, target };
  const shown = (more?: string) => ({
    applied,
    offers,
    subject,
    docsUrl: services.config.diagnosis.docsUrl,
    namesCluster: namesCluster(job),
    remarks: [...links, ...remarksOf(job, remark, more)],
  });
  const answer: Answer = {
    target,
    cause: diagnosis.causes.length > 0 && applied?.state !== 'starting' ? diagnosis.summary : undefined,
    whole: (more) => wholeMessage(diagnosis, shown(more)),
    split: () => ({ brief: briefMessage(diagnosis, shown()), detail: detailMessage(diagnosis, shown()) }),
  };
  return { answer };
}

const nothingIn = (view: View, namespace?: string) => (gapsIn(view, namespace).length > 0 ? 'unsure' : 'sure');

function notFound(job: PinnedJob, sentence: string, choices: readonly Choice[] = [], hint?: string): Message {
  const parts = [sentence, searchRemark(job), choices.length > 0 && 'The nearest:'];
  return pickerMessage(parts.filter(Boolean).join(' '), choices, pickContext(job), hint);
}

/** Of a namespace, of some objects, or else of all that may be seen. */
async function list(job: PinnedJob, namespace?: string, only?: readonly Named[]): Promise<Composed> {
  const { services, viewer, scope, inCluster } = job;
  requireVisible(job, namespace);
  const gaps = gapsIn(job, namespace);
  if (namespace && !isNamespace(namespace, job) && gaps.length === 0) {
    return { aside: notFound(job, noSuchNamespace(namespace, job)), nothing: 'sure' };
  }
  const entries = await survey(services, job, { namespace, only });
  const everywhere = isEverything(scope) ? undefined : 'the namespaces that can be shown here';
  const within = only ? 'what that names' : namespace ? `\`${namespace}\`` : everywhere;
  const facts = {
    place: within ? within + inCluster : inCluster.replace(' in ', '') || 'the cluster',
    notChecked: describeGaps(gaps).map((gap) => render(gap, viewer)),
    now: services.clock.now(),
    namesCluster: namesCluster(job),
    pick: pickContext(job),
  };
  const answer = { whole: (more?: string) => listMessage(entries, { ...facts, remarks: remarksOf(job, more) }) };
  return { answer, nothing: entries.length === 0 ? nothingIn(job, namespace) : undefined };
}

/** Reads the same whether or not the namespace exists. */
function requireVisible({ audience, viewer, scope }: PinnedJob, namespace: string | undefined): void {
  if (namespace ? viewer.canSee(namespace) : scope.length > 0) return;
  const subject = namespace ? `The namespace \`${namespace}\` is not` : 'No namespace of this cluster is';
  throw new Refusal(
    audience.private
      ? `${subject} open to you or to this channel; \`access.rules\` in the config decides that.`
      : `${subject} open to this channel. If you have access yourself, add \`--private\`.`,
  );
}

async function aboutName(job: PinnedJob, typed: Query, verb: 'explain' | 'nodes' = 'explain'): Promise<Composed> {
  const { services, scope } = job;
  // Another cluster is asked whether it has that name, not one like it.
  const query = isAway(job) ? { ...typed, exact: true } : typed;
  requireVisible(job, query.namespace);
  const meaning = await interpret(query, job, services.cluster.lookup);
  const recall = (namespace = query.namespace) => services.features.recall(services, { ...query, namespace }, scope);
  if (meaning.is === 'namespace') return list(job, meaning.namespace);
  if (meaning.is === 'target') {
    if (verb === 'nodes') return { aside: nodesMessage(await diagnosisOf(job, meaning.target, false)) };
    const past = meaning.replaced ? await recall(meaning.target.namespace) : undefined;
    return explain(job, meaning.target, [meaning.remark, past?.sentence].filter(Boolean).join(' '));
  }
  if (meaning.is === 'ambiguous') return { aside: pickerMessage(meaning.sentence, meaning.choices, pickContext(job)) };
  const nothing = nothingIn(job, query.namespace);
  const past = nothing === 'sure' && verb === 'explain' && (await recall());
  if (past) return { answer: { whole: (more) => past.message(remarksOf(job, more)) } };
  return { aside: notFound(job, meaning.sentence, meaning.choices, meaning.hint), nothing };
}

async function aboutText(job: PinnedJob, text: FreeText, topic: FreeText | undefined): Promise<Composed> {
  requireVisible(job, undefined);
  const own = await findInText(text, job);
  const isVague = !own || (own.is === 'name' && own.guess);
  const found = (isVague && topic && (await findInText(topic, job))) || own;
  if (!found) {
    const nothing = nothingIn(job);
    const none = `That names no pod or workload that can be shown here${job.inCluster}.`;
    const sentence = nothing === 'sure' ? none : cannotTell('that names a pod or workload', job);
    return { aside: notFound(job, sentence, [], WHAT_ELSE), nothing };
  }
  if (found.is === 'name') return aboutName(job, found.query);
  if (found.is === 'namespace') return list(job, found.namespace);
  if (found.troubled) return list(job, undefined, found.objects);
  const choices = found.objects.slice(0, MAX_CHOICES).map((object) => choiceOf(object, job));
  return {
    aside: pickerMessage('That names several workloads, and none of them is stuck.', choices, pickContext(job)),
  };
}

async function alsoNamed(job: PinnedJob, word: string, query: Query): Promise<Composed | undefined> {
  if (query.namespace && !isNamespace(query.namespace, job)) return undefined;
  const meaning = await interpret(query, job, job.services.cluster.lookup);
  if (meaning.is === 'absent') return undefined;
  if (meaning.is === 'namespace') return { aside: alsoMessage(word, meaning.namespace, pickContext(job)) };
  const choices = meaning.is === 'target' ? [{ target: meaning.target }] : meaning.choices;
  return { aside: alsoMessage(word, choices, pickContext(job)) };
}

async function foretell(job: PinnedJob, change: PlannedChange): Promise<Composed> {
  const { services, snapshot, viewer } = job;
  requireVisible(job, undefined);
  const explains = ({ namespace = '' }) => viewer.canSee(namespace);
  const report = await forecastChange(services, snapshot, change, { explains, maxDiagnoses: MAX_EXPLAINED });
  const result = renderForecast(report, viewer);
  const cluster = namesCluster(job) ? services.cluster.name : undefined;
  return { answer: { whole: (more) => forecastMessage(result, { cluster, remarks: remarksOf(job, more) }) } };
}

/** Works out the answer on a pinned snapshot; undefined if there is nothing to say. Throws a `Refusal`. */
export async function compose(
  asked: AnswerJob,
  question: AnswerQuestion,
  snapshot: Snapshot,
): Promise<Composed | undefined> {
  const { name } = asked.services.cluster;
  const scope = await asked.audience.scopeIn(name);
  const inCluster = namesCluster(asked) || name !== 'default' ? ` in cluster \`${name}\`` : '';
  const job = { ...asked, snapshot, scope, viewer: viewerOf(scope, snapshot), inCluster };
  switch (question.verb) {
    case 'list':
      return list(job, question.namespace);
    case 'forecast':
      return foretell(job, { [question.change]: question.nodes });
    case 'find':
      return aboutText(job, question.text, question.topic);
    case 'also':
      return alsoNamed(job, question.word, question.query);
    default:
      return aboutName(job, question.query, question.verb);
  }
}
