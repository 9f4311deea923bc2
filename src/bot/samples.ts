import { sourceFromObjects } from '../cluster/saved/source.js';
import { type Diagnosis, diagnose, type Fix } from '../engine/index.js';
import type { RawObject } from '../model/raw.js';
import { type Message, type Modal, notice } from '../slack/blocks.js';
import { briefMessage, wholeMessage } from '../slack/diagnosis/messages.js';
import { nodesMessage } from '../slack/diagnosis/nodes.js';
import type { Offer } from '../slack/offer.js';
import { type AlertView, firstMessage } from './alerts/messages/first-message.js';
import { detailOf, replyFor } from './alerts/messages/replies.js';
import { snoozesMessage } from './alerts/messages/snoozes.js';
import type { Incident } from './alerts/rules/incident.js';
import { overviewOf } from './alerts/rules/overview.js';
import { helpMessage } from './answers/messages/help.js';
import { listMessage } from './answers/messages/list.js';
import { pickerMessage } from './answers/messages/picker.js';
import type { Run } from './fixes/journal.js';
import { noticeModal, questionModal, resultModal } from './fixes/messages/modals.js';
import { previewModal } from './fixes/messages/pull-request.js';
import { helpBlocks, refusalMessage, writtenMessage } from './fixes/messages/reports.js';
import { draftOffer } from './fixes/stored-offer.js';
import { historyMessage } from './history/messages.js';

/* Each kind of message and dialog, about a made-up cluster, for `doctor --messages`. */

type Samples = Record<string, Message | Modal | undefined>;

const NOW = Date.parse('2026-01-01T03:00:00Z');
const SINCE = NOW - 600_000;
const [USER, CHANNEL, CLUSTER] = ['U0123456789', 'C0123456789', 'sample'];
const TARGET = { kind: 'Deployment', namespace: 'shop', name: 'api' } as const;
const KEY = 'Deployment/shop/api';

/** A Deployment whose one pod asks for a mistyped node pool. */
function sampleObjects(): RawObject[] {
  const labels = { app: 'api' };
  const podSpec = { nodeSelector: { pool: 'highmem' }, containers: [{ name: 'api', image: 'api:1' }] };
  const spec = { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } };
  const metadataOf = (kind: string, owner?: string) => ({
    ...{ namespace: 'shop', name: 'api', uid: kind, labels, creationTimestamp: new Date(SINCE).toISOString() },
    ownerReferences: owner ? [{ apiVersion: 'apps/v1', kind: owner, name: 'api', uid: owner, controller: true }] : [],
  });
  const unschedulable = {
    phase: 'Pending',
    conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
  };
  const ready = {
    allocatable: { cpu: '4', memory: '16Gi', pods: '110' },
    conditions: [{ type: 'Ready', status: 'True' }],
  };
  const objects = [
    {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'node-1', labels: { pool: 'high-mem' } },
      spec: {},
      status: ready,
    },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: metadataOf('Deployment'), spec },
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: metadataOf('ReplicaSet', 'Deployment'), spec },
    { apiVersion: 'v1', kind: 'Pod', metadata: metadataOf('Pod', 'ReplicaSet'), spec: podSpec, status: unschedulable },
  ];
  return objects;
}

function answerSamples(diagnosis: Diagnosis, offers: Offer[]): Samples {
  const shown = { offers, subject: { cluster: CLUSTER, target: TARGET }, docsUrl: 'https://example.com/causes' };
  const applied = { state: 'applied', workload: TARGET, title: 'A fix', by: USER, at: NOW, undoId: 'offer' } as const;
  const pick = { cluster: CLUSTER, private: false, threadTs: undefined };
  const [cause] = diagnosis.causes;
  const entries = ['api', 'web'].map((name) => ({ target: { ...TARGET, name }, pods: 1, since: SINCE, cause }));
  const episode = { key: KEY, target: TARGET, since: SINCE, seenAt: NOW, cause, most: 1, pods: [], showsFix: true };
  return {
    answer: briefMessage(diagnosis, shown),
    'whole answer, after a fix': wholeMessage(diagnosis, { ...shown, applied }),
    'all nodes': nodesMessage(diagnosis),
    list: listMessage(entries, { place: '`shop`', notChecked: [], now: NOW, namesCluster: true, pick, remarks: [] }),
    picker: pickerMessage('There are two.', entries, pick, 'A hint.'),
    history: historyMessage([episode], {
      namespace: undefined,
      partial: false,
      periodMs: 86_400_000,
      now: NOW,
      cut: false,
    }),
    help: helpMessage(['`status`']),
    notice: notice('One sentence, with a `name`.'),
  };
}

function alertSamples(diagnosis: Diagnosis, offers: Offer[]): Samples {
  const cause = { code: 'node-selector-unmatched', summary: diagnosis.summary, waiting: false, since: SINCE };
  const counts = { service: true, desired: 1, serving: 0, started: 0, pending: 1, uncreated: 0 };
  const route = { owner: USER, remindEvery: null };
  const open: Incident = { key: KEY, target: TARGET, counts, cause, episode: { since: SINCE }, route, likeness: '' };
  const ended: Incident = { ...open, episode: { since: SINCE, ended: { how: 'recovered', at: NOW } } };
  const thread = {
    ...{ id: `${CLUSTER}/1`, channel: CHANNEL, title: '`shop/api`', namespaces: ['shop'], target: TARGET, outbox: [] },
    ...{ digest: false, resolved: false, createdAt: SINCE, joinedAt: SINCE, revision: 0 },
  };
  const taken = { ...thread, claimedBy: USER, snooze: { by: USER, until: NOW + 600_000 } };
  const view: AlertView = {
    ...{ cluster: CLUSTER, thread, overview: overviewOf([open]), diagnosis, offers, now: NOW },
    ...{ snoozed: false, withheld: 0, stale: false, applied: undefined, docsUrl: undefined },
  };
  return {
    alert: firstMessage(view),
    'alert, taken and snoozed': firstMessage({ ...view, thread: taken, snoozed: true }),
    digest: firstMessage({ ...view, diagnosis: undefined, overview: overviewOf(Array(8).fill(open)) }),
    'resolved alert': firstMessage({ ...view, diagnosis: undefined, overview: overviewOf([ended]) }),
    detail: detailOf(view),
    reminder: replyFor({ kind: 'reminder' }, view),
    snoozes: snoozesMessage([taken]),
  };
}

function fixSamples(diagnosis: Diagnosis, fix: Fix): Samples {
  const question = { id: 'pool', label: 'The pool', initial: 'high-mem', hint: 'A label of the nodes.' };
  const offer = { ...draftOffer(CLUSTER, TARGET, diagnosis, fix), id: 'offer', question };
  const carried = { offer: offer.id, place: 'place' };
  const place = { channel: CHANNEL, ts: '1', responseUrl: '', private: true };
  const run: Run = {
    request: {
      id: 'run',
      action: 'apply',
      issuedAt: NOW,
      person: { id: USER, name: 'someone', slackGroups: [] },
      offer,
      place,
    },
    ...{ steps: [], reversible: true, diff: fix.diff, done: 1, at: NOW, podsBefore: {}, reports: {}, over: false },
    state: 'written',
  };
  const edit = { repository: 'example/manifests', base: 'main', files: [{ path: 'api.yaml', keys: ['pool'] }] };
  return {
    'applied fix': writtenMessage(run),
    refusal: refusalMessage('apply', 'You are not an operator.', undefined, helpBlocks([USER], fix.commands)),
    'dialog for a value': questionModal(offer, carried, { value: 'x', problem: 'No node has that.' }),
    'dialog while waiting': noticeModal('Simulating your value…'),
    'dialog to apply': resultModal(fix, carried),
    'dialog for a pull request': previewModal({ ...edit, fix, lines: fix.diff, notes: [] }, carried),
  };
}

export async function sampleMessages(): Promise<Samples> {
  const diagnosis = await diagnose(TARGET, { ...sourceFromObjects(sampleObjects()), now: NOW });
  const [fix] = diagnosis.fixes;
  if (!fix) throw new Error('The sample workload has no fix.');
  const offers: Offer[] = [{ kind: 'apply', fixId: fix.id, id: 'offer', pullRequest: 'offer' }];
  return { ...answerSamples(diagnosis, offers), ...alertSamples(diagnosis, offers), ...fixSamples(diagnosis, fix) };
}
