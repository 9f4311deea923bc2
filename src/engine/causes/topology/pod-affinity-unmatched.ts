import { formatRequirement, formatSelector, meets, requirementsOf } from '../../../model/labels.js';
import { isActive } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { kinded, list, named, say, type Text } from '../../../model/text.js';
import { correctionOf, mayBeMeantBy, tallyLabels } from '../../facts/label-typos.js';
import { domainWord } from '../../node-report/describe-blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { type AffinityTarget, affinityTarget, matchingPods } from './affinity-target.js';
import { editTerm, softenTerm } from './affinity-terms.js';

type Explanation = Pick<Finding, 'variant' | 'proposals' | 'root'> & { why: Text; deeper?: Text[] };

const namespaceNamed = (name: string) => named({ apiVersion: 'v1', kind: 'Namespace', name });

async function targetIsStuck(
  { pods: [target] }: AffinityTarget,
  { follow }: CauseContext,
): Promise<Explanation | undefined> {
  if (!target) return undefined;
  const [cause] = await follow(target);
  return {
    variant: 'dependency',
    root: cause?.root ?? podRef(target),
    why: say`The pod that it wants, ${named(podRef(target))}, has no node itself.`,
    deeper: cause && [cause.summary],
    proposals: cause?.proposals?.map((proposal) => ({
      ...proposal,
      assumption: proposal.assumption ?? say`Once that pod is placed, this one fits beside it.`,
    })),
  };
}

function targetIsElsewhere(
  { term, index, namespaces }: AffinityTarget,
  context: CauseContext,
): Explanation | undefined {
  const { snapshot, subject } = context;
  const others = snapshot.tables.namespaces
    .all()
    .map(({ name }) => name)
    .filter((name) => !namespaces.includes(name));
  const homes = [
    ...new Set(
      matchingPods(term, others, context)
        .filter((pod) => pod.nodeName)
        .map((pod) => pod.namespace),
    ),
  ].sort();
  if (homes.length === 0) return undefined;
  const scope =
    term.namespaceSelector || term.namespaces?.length
      ? say`the term does not search`
      : say`a term that names no namespace searches only the pod's own`;
  return {
    variant: 'typo',
    root: subject,
    why: say`Such a pod runs in the namespace ${list(homes.map(namespaceNamed), 3)}, but ${scope}.`,
    // With several candidates, which one was meant is not ours to guess.
    proposals:
      homes.length > 1
        ? []
        : homes.map((home) => ({
            title: say`Look for those pods in the namespace ${namespaceNamed(home)}`,
            fidelity: 'corrects',
            changes: [
              editTerm('podAffinity', index, term, (edited) =>
                Object.assign(edited, { namespaces: [...(edited.namespaces ?? []), home] }),
              ),
            ],
          })),
  };
}

function selectorHasTypo(
  { term, index }: AffinityTarget,
  { snapshot, namespace, subject }: CauseContext,
): Explanation | undefined {
  const pods = snapshot.podsIn(namespace).filter((pod) => pod.nodeName && isActive(pod));
  const written = requirementsOf(term.labelSelector ?? {}).find(
    (requirement) => !pods.some((pod) => meets(pod.labels, requirement)),
  );
  const { corrected, kind } =
    (written &&
      correctionOf(
        written,
        tallyLabels(pods, (key) => mayBeMeantBy(written.key, key)),
      )) ??
    {};
  if (!written || !corrected || kind !== 'typo') return undefined;
  const mend = editTerm('podAffinity', index, term, ({ labelSelector }) => {
    const expression = labelSelector?.matchExpressions?.find(({ key }) => key === written.key);
    if (expression) Object.assign(expression, corrected);
    else if (labelSelector?.matchLabels) {
      delete labelSelector.matchLabels[written.key];
      labelSelector.matchLabels[corrected.key] = corrected.values?.[0] ?? '';
    }
  });
  return {
    variant: 'typo',
    root: subject,
    why: say`Pods here have the similar ${formatRequirement(corrected)}.`,
    proposals: [
      {
        title: say`Look for ${formatRequirement(corrected)} instead of ${formatRequirement(written)}`,
        fidelity: 'corrects',
        changes: [mend],
      },
    ],
  };
}

export const podAffinityUnmatched: CauseDefinition = {
  code: 'pod-affinity-unmatched',
  meaning:
    'The pod must run beside other pods, and none is placed where it looks: they are in another namespace, labelled differently, stuck themselves, or absent.',
  cure: "Correct the term's namespaces or labels, or get the wanted pods running.",
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const target = affinityTarget(context);
    if (!target || target.pods.some((pod) => pod.nodeName) || context.snapshot.lacks('Pod')) return undefined;
    const { term, index, namespaces } = target;
    const selector = formatSelector(term.labelSelector);
    const {
      why,
      deeper = [],
      proposals = [],
      ...common
    }: Explanation = (await targetIsStuck(target, context)) ??
      targetIsElsewhere(target, context) ??
      selectorHasTypo(target, context) ?? {
        why: say`No such pod exists.`,
        proposals: [advise(say`Start the pods that ${kinded(context.subject)} must run beside`)],
      };
    const where =
      namespaces.length > 0 ? list(namespaces.map(namespaceNamed), 3) : say`the namespaces that it selects (none)`;
    return {
      ...common,
      summary: say`The pod's required affinity wants a pod with ${selector} in ${where}, and none is placed there. ${why}`,
      chain: [
        say`Its pod affinity requires a pod with ${selector} on the same ${domainWord(term.topologyKey)}.`,
        say`No placed pod in ${where} matches.`,
        why,
        ...deeper,
      ],
      proposals: common.variant === 'dependency' ? proposals : [...proposals, softenTerm('podAffinity', index, term)],
    };
  },
};
