import { z } from 'zod';
import { formatRequirement, labelOf, meets, parseSelector, type Requirement } from '../../../model/labels.js';
import { nearestMiss } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import type { Container } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { agree, count, kinded, list, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { isBefore, releaseOf } from '../../facts/addons/add-on.js';
import { mountedFiles, parseConfig, pickFile } from '../../facts/addons/config-file.js';
import { OptionalString } from '../../facts/addons/custom-resources.js';
import { flagValue } from '../../facts/addons/flags.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, type Proposal } from '../../proposals/proposal.js';

const NODES_NEEDED = 2;
const SKIPS_INSTEAD_OF_EXITING = '0.34';

/** v1alpha1 and v1alpha2 both have the selector at the top, as a string. */
const Policy = z.object({ nodeSelector: OptionalString });

function isDescheduler(container: Container): boolean {
  const programs = [container.image ?? '', container.command?.[0] ?? ''];
  return (
    programs.some((program) => /descheduler(?!-operator)[^/]*$/.test(program)) ||
    flagValue(container, 'descheduling-interval') !== undefined
  );
}

async function readSelector({ lookup, namespace, pod, subject, notChecked }: CauseContext, container: Container) {
  const path = flagValue(container, 'policy-config-file');
  const file = pickFile(await mountedFiles(lookup, namespace, pod.spec, container), path, 'DeschedulerPolicy');
  const policy = file && parseConfig(file.text, Policy);
  const text = policy?.nodeSelector || (flagValue(container, 'node-selector') ?? '');
  const requirements = parseSelector(text);
  if (!requirements || (!policy && (file || path))) {
    notChecked(say`The descheduler's policy, which could not be read or parsed.`);
    return undefined;
  }
  const source: ObjectRef = file && (policy?.nodeSelector || !text) ? file.configMap : subject;
  return { requirements, source };
}

function valuesLink(nodes: readonly Node[], key: string): Text {
  const tally = new Map<string | undefined, number>();
  for (const { labels } of nodes) tally.set(labelOf(labels, key), (tally.get(labelOf(labels, key)) ?? 0) + 1);
  if (tally.size === 1 && tally.has(undefined)) return say`No node has the label ${key}.`;
  const values = [...tally]
    .sort((a, b) => b[1] - a[1])
    .map(([value, amount]) => say`${value ?? say`unset`} on ${count(amount, 'node')}`);
  return say`${key} is ${list(values)}.`;
}

function cures(
  nodes: readonly Node[],
  requirements: readonly Requirement[],
  matching: readonly Node[],
  source: ObjectRef,
): Proposal[] {
  const selector = requirements.map(formatRequirement).join(',');
  const unready = matching.filter(({ ready }) => !ready).map(({ name }) => name);
  const corrections = requirements.flatMap(({ key, operator, values: [written] = [] }) => {
    const values = nodes.flatMap(({ labels }) => labelOf(labels, key) ?? []);
    const meant = operator === 'In' && written && !values.includes(written) && nearestMiss(written, values);
    return meant ? [advise(say`Change ${written} to ${meant} in the ${'nodeSelector'} of ${kinded(source)}`)] : [];
  });
  const recovery = unready.length > 0 ? [advise(say`Get ${list(unready, 3)} Ready again`)] : [];
  if (requirements.length === 0) return [...recovery, advise(say`Add a second node, or remove the descheduler`)];
  return [
    ...corrections,
    ...recovery,
    advise(say`Label ${matching.length > 0 ? say`a second node` : say`two nodes`} to match ${selector}`),
    advise(say`Widen or remove the ${'nodeSelector'} in ${kinded(source)}, then restart the descheduler`),
  ];
}

function behaviourOf({ stage, workload }: CauseContext, release: string | undefined): [short: Text, long: Text] {
  const exits = !release || isBefore(release, SKIPS_INSTEAD_OF_EXITING);
  if (stage === 'finished' || workload?.kind === 'CronJob' || workload?.kind === 'Job') {
    return [say`does nothing`, say`Each run ends at once without evicting anything, and looks successful.`];
  }
  if (exits && (release || stage === 'unhealthy')) {
    return [
      say`keeps exiting`,
      say`With fewer than two nodes it exits, with code 0, so the kubelet restarts it again and again.`,
    ];
  }
  return [say`does nothing`, say`With fewer than two nodes it keeps running, but skips every cycle.`];
}

/** Whether something else is wrong with the pod too, which the node count does not explain. */
function failsOtherwise(
  { pod, stage, workload }: CauseContext,
  container: Container,
  release: string | undefined,
): boolean {
  if (stage === 'not-created') return workload?.kind !== 'CronJob';
  const status = pod.status?.containerStatuses?.find(({ name }) => name === container.name);
  const exit = status?.state?.terminated ?? status?.lastState?.terminated;
  const survives = release !== undefined && !isBefore(release, SKIPS_INSTEAD_OF_EXITING);
  return stage === 'unhealthy' && (exit?.reason === 'OOMKilled' || (survives && exit?.exitCode !== 0));
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { pod, snapshot, note } = context;
  const container = pod.spec.containers.find(isDescheduler);
  const selector = container && !snapshot.lacks('Node') && (await readSelector(context, container));
  if (!container || !selector) return undefined;
  if (flagValue(container, 'dry-run') === 'true') note(say`The descheduler is in dry-run mode, so it evicts nothing.`);

  const { requirements, source } = selector;
  const { nodes } = snapshot;
  const matching = nodes.filter(({ labels }) => requirements.every((requirement) => meets(labels, requirement)));
  const ready = matching.filter((node) => node.ready);
  if (ready.length >= NODES_NEEDED) return undefined;

  const release = releaseOf(container.image);
  const [behaviour, explanation] = behaviourOf(context, release);
  const written = requirements.map(formatRequirement).join(',');
  const amount = say`${ready.length > 0 ? say`only ` : say``}${count(ready.length, 'Ready node')} of ${nodes.length}`;
  const scope = written
    ? say`its policy's ${'nodeSelector'} ${written} matches ${amount}`
    : say`the cluster has ${amount}`;
  const unready = matching.filter((node) => !node.ready).map(({ name }) => name);
  return {
    variant: failsOtherwise(context, container, release) ? 'incidental' : undefined,
    summary: say`The descheduler ${behaviour}: ${scope}, and it needs two. ${written ? say`Label a second node or widen the selector.` : say`It has nowhere to move a pod to.`}`,
    chain: [
      explanation,
      ...(written
        ? [
            say`${kinded(source)} limits it to ${written}, which leaves ${ready[0] ? say`only ${ready[0].name}` : say`no Ready node`}.`,
          ]
        : []),
      ...(unready.length > 0
        ? [say`${list(unready, 3)} would count, but ${agree(unready.length, 'is', 'are')} not Ready.`]
        : []),
      ...[...new Set(requirements.map(({ key }) => key))].slice(0, 3).map((key) => valuesLink(nodes, key)),
    ],
    aside: say`Besides, ${scope}, and it needs two.`,
    root: source,
    proposals: cures(nodes, requirements, matching, source),
  };
}

export const tooFewNodes: CauseDefinition = {
  code: 'descheduler-too-few-nodes',
  meaning:
    "The `nodeSelector` in the descheduler's policy matches fewer than two Ready nodes. Before 0.34 it then exits and crash-loops; as a CronJob, or from 0.34, it does nothing.",
  cure: 'Label a second node, or widen the selector.',
  stages: ['unhealthy', 'running', 'finished', 'not-created'],
  find,
};
