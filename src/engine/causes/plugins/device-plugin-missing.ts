import { formatRequirement } from '../../../model/labels.js';
import { nearMisses } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import { refOf } from '../../../model/reference.js';
import { isExtendedResource } from '../../../model/requests.js';
import { reservesNode, untolerated } from '../../../model/taints.js';
import {
  type AddOn,
  hasWords,
  mountsHostPath,
  readAddOns,
  withOthersIfFew,
  workloadsLike,
} from '../../addons/add-on.js';
import { fitChain } from '../../addons/ailment.js';
import type { Verdict } from '../../filters/blocker.js';
import type { Investigation } from '../../investigation.js';
import { blockedBy } from '../../placement.js';
import { advise } from '../../proposal.js';
import { kinded, list, say } from '../../text.js';
import type { CauseDefinition, Finding } from '../cause.js';
import { becauseOf, daemonFor, daemonGap, fromGap, labellerGap, labellerOf } from './daemon-gap.js';

const DEVICE_PLUGIN = /device-?plugin|gpu-plugin|sriovdp/;
const GPU_LABEL = /gpu|accelerator|pci-(\w+_)?(10de|1002)\b/i;
const GPU_MACHINE = /^(g[3-9]\w*|p[2-9]\w*|inf\d|trn\d\w*)\.|^(a[2-4]|g[24])-|^Standard_N[CDVG]|gpu/i;
const MAX_NODES_EXAMINED = 3;

const unmetOn = (verdict: Verdict) =>
  blockedBy([verdict], 'NodeAffinity').flatMap(({ by }) => by.flatMap(({ unmet }) => unmet));

/** How strongly a node that advertises none of the resource looks as if it had the hardware; 0 for not at all. */
function signsOfHardware({ pod }: Investigation, node: Node, resource: string): number {
  const isAccelerator = /gpu|mig-|neuron|tpu|gaudi/.test(resource);
  const labels = Object.entries(node.labels).filter(([, value]) => !['false', '0', 'none'].includes(value));
  const looksTheType = labels.some(([key, value]) => GPU_LABEL.test(key) || GPU_MACHINE.test(value));
  const reservations = node.taints.filter(reservesNode);
  const isReservedForPod = reservations.length > 0 && untolerated(reservations, pod.spec.tolerations).length === 0;
  const isMarked = resource in node.allocatable || node.taints.some(({ key }) => key === resource);
  return 4 * Number(isMarked) + 2 * Number(isAccelerator && looksTheType) + Number(isReservedForPod);
}

async function pluginsFor({ snapshot, lookup }: Investigation, resource: string) {
  const vendor = resource.split('/')[0]?.split('.').at(-2) ?? '';
  const device = resource.split('/')[1] ?? '';
  const words = [vendor, ...(vendor === 'amd' ? ['amdgpu', 'rocm'] : []), ...(device === 'gpu' ? [] : [device])];
  const likely = workloadsLike(snapshot, DEVICE_PLUGIN, ['DaemonSet']);
  const { addOns, complete } = await readAddOns(lookup, withOthersIfFew(snapshot, likely, 'DaemonSet'));
  const isAbout = ({ workload }: AddOn, wanted: string[]) =>
    [workload.name, ...workload.programs].some((text) => wanted.some((word) => hasWords(text, word)));
  // The operator's helpers share the plugin's image, and advertise nothing.
  const plugins = addOns
    .filter((addOn) => likely.includes(addOn.workload) || mountsHostPath(addOn, /\/device-plugins\/?$/))
    .filter(({ workload }) => !/feature-discovery|mps-control|labeller/.test(workload.name));
  const own = plugins.filter((addOn) => isAbout(addOn, words));
  const unbranded = plugins.filter(
    (addOn) => !isAbout(addOn, ['nvidia', 'amd', 'amdgpu', 'rocm', 'intel', 'neuron', 'efa']),
  );
  return { daemons: own.length > 0 ? own : unbranded, isCertain: complete && !snapshot.lacks('DaemonSet') };
}

function withoutGap(resource: string, node: Node, daemon: AddOn | undefined, isCertain: boolean): Finding {
  const symptom = say`The pod requests ${resource}. ${node.name} looks like a node with that hardware, and advertises none.`;
  if (daemon) {
    return {
      rank: 'root',
      summary: say`${node.name} advertises no ${resource}, although the device plugin ${kinded(daemon.workload)} runs there: the plugin finds no healthy device.`,
      chain: [
        symptom,
        say`A ready plugin that advertises nothing usually lacks the node's driver or container runtime.`,
      ],
      root: refOf(daemon.workload),
      proposals: [
        advise(say`Read the plugin's log on ${node.name}, and check the node's driver and container runtime`),
      ],
    };
  }
  const absence = isCertain
    ? say`no device plugin for it is installed`
    : say`no device plugin for it was found in what could be read`;
  return {
    rank: 'root',
    summary: say`No node advertises ${resource}, not even ${node.name}: ${absence}.`,
    chain: [symptom, say`A node advertises devices only through a device plugin's DaemonSet, and ${absence}.`],
    proposals: [advise(say`Install the device plugin for ${resource}`)],
  };
}

async function explain(investigation: Investigation, resource: string): Promise<Finding | undefined> {
  const { placement, snapshot } = investigation;
  const advertises = (node: Node) => (node.allocatable[resource] ?? 0n) > 0n;
  const isAdvertised = snapshot.nodes.some(advertises);
  const offersSimilar = ({ allocatable }: Node) =>
    Object.entries(allocatable).some(
      ([name, amount]) =>
        amount > 0n &&
        isExtendedResource(name) &&
        (name.endsWith('/gpu') ? resource.includes('gpu') : nearMisses(resource, [name]).length > 0),
    );
  const candidates = placement.all
    .filter(
      (verdict) =>
        verdict.node.ready && !advertises(verdict.node) && unmetOn(verdict).every(({ key }) => labellerOf(key)),
    )
    .map((verdict) => ({ verdict, signs: signsOfHardware(investigation, verdict.node, resource) }))
    .filter(({ verdict, signs }) => signs >= (isAdvertised ? 2 : 0) && !offersSimilar(verdict.node))
    .sort((a, b) => b.signs - a.signs || a.verdict.blockers.length - b.verdict.blockers.length);
  const best = candidates[0];
  if (!best) return undefined;

  const { daemons, isCertain } = await pluginsFor(investigation, resource);
  const role = { assumption: say`Once the device plugin runs there, the node advertises ${resource}.` };
  const isPinned = placement.intended.length < placement.all.length;
  for (const { verdict, signs } of candidates
    .filter(({ signs }) => signs === best.signs)
    .slice(0, MAX_NODES_EXAMINED)) {
    const { node } = verdict;
    const daemon = daemonFor(investigation, daemons, node);
    const unmet = unmetOn(verdict);
    const own = daemon && (await daemonGap(investigation, daemon, node, role));
    const gap = own ?? (await labellerGap(investigation, node, unmet, role));
    // Without a sign of the hardware, a plugin that stays away from the node is doing the right thing.
    const isMeant = signs > 0 || (isPinned && placement.intended.includes(verdict) && verdict.node.taints.length === 0);
    const hasPodThere = snapshot.podsOn(node.name).some(({ owner }) => owner?.uid === daemon?.workload.uid);
    if (!gap || !(isMeant || (daemon && hasPodThere))) continue;
    const lack = isAdvertised ? say`${node.name} advertises no ${resource}` : say`No node advertises ${resource}`;
    const link = own
      ? say`Only the device plugin ${kinded(daemon.workload)} can advertise it, and it has no ready pod on ${node.name}.`
      : say`The pod also selects ${list(unmet.map(formatRequirement), 2)}, which ${node.name} lacks.`;
    return {
      ...fromGap(gap),
      replaces: ['resource-not-advertised'],
      summary: becauseOf(
        gap,
        investigation,
        say`${lack}: the device plugin is not running${isAdvertised ? say` there` : say` on ${node.name}`}`,
      ),
      chain: fitChain([say`The pod requests ${resource}, and ${node.name} advertises none.`, link, ...gap.chain]),
    };
  }
  const { node } = best.verdict;
  const daemon = daemonFor(investigation, daemons, node);
  return best.signs >= 2 && (daemon || !isAdvertised) ? withoutGap(resource, node, daemon, isCertain) : undefined;
}

async function find(investigation: Investigation): Promise<Finding | undefined> {
  const { record, placement } = investigation;
  if (placement.fitting.length > 0) return undefined;
  for (const [resource, amount] of Object.entries(record.footprint.requests)) {
    const finding = amount > 0n && isExtendedResource(resource) ? await explain(investigation, resource) : undefined;
    if (finding) return finding;
  }
  return undefined;
}

export const devicePluginMissing: CauseDefinition = {
  code: 'device-plugin-missing',
  meaning:
    'A node that seems to have the hardware advertises no GPU or other device, because the device plugin, or the node-feature-discovery worker that it waits for, is not running there.',
  cure: 'Mend that DaemonSet, usually with one toleration, or install the plugin.',
  stages: ['unscheduled'],
  find,
};
