import { formatRequirement, type Requirement } from '../../../model/labels.js';
import { formatTaint } from '../../../model/taints.js';
import { agree, count, every, list, NOTHING, plain, say, type Text } from '../../../model/text.js';
import type { Correction, LabelTally } from '../../facts/label-typos.js';
import { blockedBy, hasBlocker } from '../../facts/placement.js';
import { isMetBy, type UnmatchedSelector, unmatchedSelector } from '../../facts/unmatched-selector.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { mislabelledNodes } from './changed-nodes.js';
import { addNodeWith, dropRequirements, ESSENTIAL, formatAll, unlessNodesWereLost } from './drop-requirements.js';
import { isInNodeSelector, replaceRequirement } from './edit-requirement.js';

function whatExists({ key }: Requirement, tally: LabelTally): Text {
  const values = [...(tally.get(key) ?? [])].sort(([, a], [, b]) => b - a);
  if (values.length === 0) return say`No node has the label ${key} at all.`;
  return say`${agree(values.length, 'The only value', 'The values')} of ${key} ${agree(values.length, 'is', 'are')} ${list(
    values.map(([value, nodes]) => say`${value} (${count(nodes, 'node')})`),
    4,
  )}.`;
}

function hint({ written, corrected, kind }: Correction, { snapshot }: CauseContext): Text {
  const nodes = snapshot.nodes.filter((node) => isMetBy(node, corrected)).length;
  const have = say`${count(nodes, 'node')} ${agree(nodes, 'has', 'have')}`;
  return kind === 'renamed'
    ? say`The label ${written.key} was retired; ${have} its successor, ${corrected.key}.`
    : say`${have} the similar ${formatRequirement(corrected)}.`;
}

/** Mending the selector alone would change nothing if the nodes that it then picks are all tainted. */
function secondBlocker(
  { requirements, corrections }: UnmatchedSelector,
  { placement }: CauseContext,
): Text | undefined {
  const mended = requirements.map(
    (written) => corrections.find((correction) => correction.written === written)?.corrected ?? written,
  );
  const picked = placement.all.filter(({ node }) => mended.every((requirement) => isMetBy(node, requirement)));
  if (!picked.every((verdict) => hasBlocker(verdict, 'TaintToleration'))) return undefined;
  const taint = blockedBy(picked, 'TaintToleration')[0]?.by[0]?.taints[0];
  return (
    taint &&
    say`${agree(picked.length, 'It', 'They')} also ${agree(picked.length, 'has', 'have')} a taint that the pod does not tolerate, ${formatTaint(taint)}.`
  );
}

function correct(corrections: readonly Correction[]): Proposal {
  const changes = corrections.map(
    ({ written, corrected }) => say`${formatRequirement(corrected)} instead of ${formatRequirement(written)}`,
  );
  return {
    title: say`Select ${list(changes)}`,
    fidelity: corrections.some(({ kind }) => kind === 'similar') ? 'relaxes' : 'corrects',
    changes: corrections.map(({ written, corrected }) =>
      editTemplate(({ spec }) => replaceRequirement(spec, written, corrected)),
    ),
  };
}

function askForValue(written: Requirement, tally: LabelTally): Proposal[] {
  const existing = [...(tally.get(written.key)?.keys() ?? [])].sort();
  if (written.operator !== 'In' || existing.length === 0 || ESSENTIAL.test(written.key)) return [];
  const answer = (value: string): Proposal | Text =>
    existing.includes(value.trim())
      ? correct([{ written, corrected: { ...written, values: [value.trim()] }, kind: 'similar' }])
      : say`No node has ${`${written.key}=${value}`}.`;
  const question = {
    id: `node-label:${written.key}`,
    label: say`Value of ${written.key}`,
    initial: '',
    hint: say`Nodes have ${list(existing, 5, 'or')}.`,
    answer,
  };
  return [{ title: say`Select another value of ${written.key}`, fidelity: 'relaxes', changes: [], question }];
}

export const nodeSelectorUnmatched: CauseDefinition = {
  code: 'node-selector-unmatched',
  meaning:
    "The pod's `nodeSelector` or required node affinity asks for a label that no node has: a typo, a label that Kubernetes renamed, or a pool that does not exist.",
  cure: 'Correct the selector to the near match, or add or label a node.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const unmatched = unmatchedSelector(context);
    const [first] = unmatched?.impossible ?? [];
    if (!unmatched || !first) return undefined;
    const { impossible, corrections, tally } = unmatched;
    const { pod, placement, subject } = context;
    const mislabelled = await mislabelledNodes(unmatched, context);
    if (mislabelled) return mislabelled;
    const field = plain(isInNodeSelector(pod.spec, first) ? 'nodeSelector' : 'node affinity');
    const correctable = corrections.length === impossible.length;
    const hints = corrections.map((correction) => hint(correction, context));
    const second = correctable ? secondBlocker(unmatched, context) : undefined;
    const uncorrected = impossible.filter((requirement) => !corrections.some(({ written }) => written === requirement));
    return {
      variant: corrections.some(({ kind }) => kind !== 'similar') ? 'typo' : undefined,
      root: subject,
      summary: say`No node has ${formatAll(impossible)}, which the pod's ${field} requires. ${hints[0] ?? whatExists(first, tally)}${second ? say` ${second}` : NOTHING}`,
      chain: [
        say`The ${field} requires ${formatAll(impossible)}, which rules out ${every(placement.all.length, 'node')}.`,
        ...impossible.slice(0, 2).map((requirement) => whatExists(requirement, tally)),
        ...hints.slice(1),
      ],
      proposals: await unlessNodesWereLost(
        [
          ...(corrections.length > 0 ? [correct(corrections)] : []),
          ...(correctable && corrections.every(({ kind }) => kind !== 'similar')
            ? []
            : dropRequirements(correctable ? impossible : uncorrected, context)),
          ...(correctable ? [] : [addNodeWith(uncorrected)]),
          ...(correctable || impossible.length > 1 ? [] : askForValue(first, tally)),
        ],
        context,
      ),
    };
  },
};
