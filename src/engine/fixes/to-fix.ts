import { formatTaint } from '../../model/taints.js';
import { join, NOTHING, render, type Text } from '../../model/text.js';
import type { CauseContext, Diagnoser } from '../pipeline/context.js';
import type { Fix, PlatformKind } from '../pipeline/diagnosis.js';
import type { ReportedFix } from '../pipeline/render-for-viewer.js';
import type { Proposal } from '../proposals/proposal.js';
import { commandsFor } from './commands.js';
import { addedTolerations } from './guard.js';
import { changesAtSource, managerOf, managerOfQuestion } from './managers.js';
import { whereByHand } from './mutability.js';
import { atOwner } from './owner/at-owner.js';
import { editsOf, objectOf, type Plan } from './plan.js';
import { proofOf } from './proof.js';
import type { Trial } from './search.js';
import { sideEffectsOf } from './side-effects.js';
import { fingerprint, stepOf } from './steps.js';
import { fixTitleOf } from './title.js';
import { yamlDiffOf } from './yaml-diff.js';

const PLATFORM_BY_KIND = new Map<string, PlatformKind>([
  ['Node', 'nodes'],
  ['StorageClass', 'classes'],
  ['PriorityClass', 'classes'],
  ['RuntimeClass', 'classes'],
  ['PersistentVolume', 'volumes'],
  ['ResourceQuota', 'quotas'],
  ['LimitRange', 'quotas'],
  ['NodePool', 'nodePools'],
  ['Provisioner', 'nodePools'],
]);

function platformKindsOf({ actions, proposals }: Plan, namespace: string): PlatformKind[] {
  const kinds = actions
    .map(objectOf)
    .flatMap(
      ({ kind, metadata }) =>
        PLATFORM_BY_KIND.get(kind) ?? (metadata.namespace === namespace ? [] : ['otherNamespaces' as const]),
    );
  return [...new Set([...kinds, ...proposals.flatMap((proposal) => proposal.platform ?? [])])];
}

export async function toFix(trial: Trial, context: CauseContext, diagnoser: Diagnoser): Promise<ReportedFix> {
  const { plan, assumptions, warnings, byHand: inOwner } = await atOwner(trial.plan, context);
  const { snapshot, namespace } = context;
  const edits = editsOf(plan);
  const byHand = inOwner ?? edits.map((edit) => whereByHand(edit, snapshot.version.minor)).find(Boolean);
  const allSteps = plan.actions.map(stepOf);
  const steps = byHand ? [] : allSteps;
  const { proof, outcome, insufficient } = proofOf(trial, context, diagnoser, assumptions);
  const atSource = changesAtSource(plan);
  return {
    id: fingerprint(allSteps),
    title: fixTitleOf(trial.plan, plan, context),
    proof,
    ...(insufficient && { insufficient }),
    outcome: byHand ? join([outcome, byHand], ' ') : outcome,
    steps,
    sideEffects: [...sideEffectsOf({ ...trial, plan }, context, byHand !== undefined), ...warnings],
    diff: yamlDiffOf(byHand ? edits : plan.actions),
    commands: commandsFor(steps),
    reversible:
      steps.some(({ verb }) => verb === 'patch') &&
      steps.every((step) => (step.verb === 'patch' ? step.inverse : step.target.kind === 'Pod')),
    platform: platformKindsOf(plan, namespace),
    tolerates: editsOf(trial.plan).flatMap(addedTolerations).map(formatTaint),
    managedBy: await managerOf(atSource, context),
    atSource,
  };
}

/** A proposal that changes nothing itself: advice, or a question. */
export function toAdvice({ title, warnings = [], assumption, question }: Proposal, commands: string[] = []): Fix<Text> {
  const { answer: _, ...asked } = question ?? { answer: undefined };
  return {
    id: fingerprint(question?.id ?? render(title)),
    title,
    proof: 'unproven',
    outcome: assumption ?? NOTHING,
    steps: [],
    sideEffects: [...warnings],
    diff: '',
    commands,
    reversible: false,
    platform: [],
    tolerates: [],
    question: 'id' in asked ? asked : undefined,
  };
}

/** Advice, with who deploys what it is about. */
export async function toManagedAdvice(proposal: Proposal, context: CauseContext): Promise<ReportedFix> {
  const { atSource } = proposal;
  const managedBy = await (atSource ? managerOf(atSource, context) : managerOfQuestion(proposal, context));
  return { ...toAdvice(proposal), managedBy, atSource };
}
