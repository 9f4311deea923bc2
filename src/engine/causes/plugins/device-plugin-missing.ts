import { formatRequirement } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { refOf } from '../../../model/reference.js';
import { isExtendedResource } from '../../../model/requests.js';
import { formatTaint, untolerated } from '../../../model/taints.js';
import { kinded, list, say } from '../../../model/text.js';
import {
  type AddOn,
  hasWords,
  mountsHostPath,
  readAddOns,
  withOthersIfFew,
  workloadsLike,
} from '../../facts/addons/add-on.js';
import { classServing } from '../../filters/extended-resources.js';
import { platformResource } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { becauseOf, daemonFor, daemonGap, fromGap, labellerGap } from './daemon-gap.js';
import { advertises, SIGN, type Suspect, suspectsFor } from './hardware.js';

const DEVICE_PLUGIN = /device-?plugin|gpu-plugin|sriovdp/;
const MAX_NODES_EXAMINED = 3;

async function pluginsFor({ snapshot, lookup }: CauseContext, resource: string) {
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
    summary: say`No node advertises ${resource}, not even ${node.name}: ${absence}.`,
    chain: [symptom, say`A node advertises devices only through a device plugin's DaemonSet, and ${absence}.`],
    proposals: [advise(say`Install the device plugin for ${resource}`)],
  };
}

async function explainGap(
  context: CauseContext,
  resource: string,
  suspect: Suspect,
  daemon: AddOn | undefined,
): Promise<Finding | undefined> {
  const { snapshot, pod, note } = context;
  const { node, sign, unmet } = suspect;
  // Without a sign of the hardware, a plugin that stays away from the node is doing the right thing.
  const hasPodThere = daemon && snapshot.podsOn(node.name).some(({ owner }) => owner?.uid === daemon.workload.uid);
  if (sign === SIGN.none && !hasPodThere) return undefined;
  const isSure = sign >= SIGN.looksTheType;
  const role = { assumption: say`${node.name} has the device, and advertises ${resource} once the plugin runs there.` };
  const own = daemon && (await daemonGap(context, daemon, node, role));
  const gap = own ?? (await labellerGap(context, node, unmet, role));
  if (!gap) return undefined;

  const taints = untolerated(node.taints, pod.spec.tolerations);
  if (taints.length > 0)
    note(say`To use ${node.name}, the pod itself must also tolerate ${list(taints.map(formatTaint))}.`);
  const effect = snapshot.nodes.some((other) => advertises(other, resource))
    ? say`${node.name} advertises no ${resource}: the device plugin is not running there`
    : say`No node advertises ${resource}: the device plugin is not running on ${node.name}`;
  const doubt = isSure ? say`` : say` Whether it has the hardware does not show in its labels.`;
  const link = own
    ? say`Only the device plugin ${kinded(daemon.workload)} can advertise it, and it has no ready pod on ${node.name}.`
    : say`The pod also selects ${list(unmet.map(formatRequirement), 2)}, which ${node.name} lacks.`;
  return {
    ...fromGap(gap),
    variant: isSure ? undefined : 'unconfirmed',
    summary: becauseOf(gap, context, effect),
    chain: [say`The pod requests ${resource}, and ${node.name} advertises none.${doubt}`, link, ...gap.chain],
  };
}

async function explain(context: CauseContext, resource: string): Promise<Finding | undefined> {
  const suspects = suspectsFor(context, resource).slice(0, MAX_NODES_EXAMINED);
  const [first] = suspects;
  if (!first) return undefined;
  const { daemons, isCertain } = await pluginsFor(context, resource);
  for (const suspect of suspects) {
    const finding = await explainGap(context, resource, suspect, daemonFor(context, daemons, suspect.node));
    if (finding) return finding;
  }
  const daemon = daemonFor(context, daemons, first.node);
  const isUnexplained = daemon
    ? context.snapshot.lacks('Pod')
    : context.snapshot.nodes.some((node) => advertises(node, resource));
  return first.sign >= SIGN.looksTheType && !isUnexplained
    ? withoutGap(resource, first.node, daemon, isCertain)
    : undefined;
}

/** A class that names the resource is its source, unless the class has no devices and some node uses a plugin. */
function isServedByDra(resource: string, { snapshot, placement }: CauseContext): boolean {
  if (!classServing(resource, snapshot)) return false;
  const hasNoDevices = placement.nearest.every(({ blockers }) => blockers.some(({ reason }) => reason === 'no-driver'));
  return !hasNoDevices || !snapshot.nodes.some((node) => advertises(node, resource));
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { record, placement } = context;
  if (placement.fitting.length > 0) return undefined;
  for (const [resource, amount] of Object.entries(record.footprint.requests)) {
    const needsPlugin =
      amount > 0n && isExtendedResource(resource) && !platformResource(resource) && !isServedByDra(resource, context);
    const finding = needsPlugin ? await explain(context, resource) : undefined;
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
