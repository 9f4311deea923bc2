import type { RawPod } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { agree, kinded, list, say, within } from '../../../model/text.js';
import type { Workload } from '../../../model/workload.js';
import { hasWords } from '../../facts/addons/add-on.js';
import { controllerFault } from '../../facts/addons/health.js';
import { isQueueGate } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** How long a gate is taken to be doing its job when its controller cannot be found. */
const PATIENCE = 10 * 60_000;
const COMMON_WORDS = /^(com|io|org|net|dev|sh|k8s|x-k8s|sigs|kubernetes|example|test|scheduling|gates?)$/;

function setterOf({ metadata }: RawPod): string | undefined {
  const setter = metadata.managedFields?.find(({ fieldsV1 }) =>
    JSON.stringify(fieldsV1 ?? {}).includes('f:schedulingGates'),
  );
  return setter?.manager === 'kube-controller-manager' ? undefined : setter?.manager;
}

/** Nothing records who owns a gate, but a controller is usually named after the gate, or after its domain. */
function controllersOf({ snapshot, workload }: CauseContext, gate: string): Workload[] {
  const [domain = '', name = ''] = gate.includes('/') ? gate.split('/') : ['', gate];
  const word = domain.split('.').find((part) => !COMMON_WORDS.test(part)) ?? '';
  const others = snapshot.tables.workloads.by('kind', 'Deployment').filter(({ uid }) => uid !== workload?.uid);
  const byName = others.filter((other) => name.includes('-') && hasWords(other.name, name));
  if (byName.length > 0) return byName;
  return others.filter(
    (other) =>
      other.name === word || (hasWords(other.name, word) && /controller|operator|manager|gate/.test(other.name)),
  );
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { pod, record, now } = context;
  const gates = (pod.spec.schedulingGates ?? []).map(({ name }) => name).filter((name) => !isQueueGate(name));
  const [gate] = gates;
  if (!gate) return undefined;

  const held = within(
    record.namespace,
    say`The pod is held by the scheduling ${agree(gates.length, 'gate', 'gates')} ${list(gates, 3)}`,
  );
  const setter = setterOf(pod);
  const chain = [
    say`No scheduler looks at a pod until every gate in its ${'spec.schedulingGates'} is removed.`,
    ...(setter ? [say`The gate was set through ${setter}.`] : []),
  ];
  const controllers = controllersOf(context, gate);
  const down = await controllerFault(
    context,
    controllers,
    say`That controller owns the gate, and removes it once it runs.`,
  );
  if (down) {
    return {
      summary: say`${held}, and the controller that seems to own it, ${kinded(down.workload)}, ${down.state}.`,
      chain: [...chain, ...down.chain],
      root: down.root,
      proposals: down.proposals,
    };
  }
  const [controller] = controllers;
  const isPatient = controller !== undefined || now - record.createdAt < PATIENCE;
  return {
    summary: say`${held}, which only the controller that set it should remove. ${controller ? say`That seems to be ${kinded(controller)}, which is running.` : say`No controller of that name was found in the cluster.`}`,
    chain,
    root: controller && refOf(controller),
    waiting: isPatient ? 'queued' : undefined,
    deadline: controller ? undefined : record.createdAt + PATIENCE,
    proposals: [
      advise(
        controller
          ? say`Ask ${kinded(controller)} what it waits for: see its log`
          : say`Find out which controller owns ${gate}, and whether it is still installed`,
      ),
    ],
  };
}

export const schedulingGated: CauseDefinition = {
  code: 'scheduling-gated',
  meaning:
    'The pod has a scheduling gate, so no scheduler looks at it until the controller that set the gate removes it.',
  cure: 'Wait, or mend that controller. Removing its gate by hand skips whatever it guards.',
  stages: ['unscheduled'],
  find,
};
