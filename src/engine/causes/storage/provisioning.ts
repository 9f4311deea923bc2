import type { ClusterEvent } from '../../../model/event.js';
import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { type Claim, type StorageClass, timeOf } from '../../../model/raw.js';
import { kinded, say, type Text } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { findCsiWorkloads } from '../../facts/addons/csi-workloads.js';
import { controllerFault } from '../../facts/addons/health.js';
import { claimsInState, selectedNodeOf } from '../../facts/claim-state.js';
import { waitsForConsumer } from '../../filters/claims.js';
import { driverOfProvisioner } from '../../filters/in-tree.js';
import { isHostedDriver } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { isRegistered } from './classes.js';

/** Most provisioners answer within seconds; a file share can take minutes. */
const FIRST_ANSWER = 2 * 60_000;
const USUAL_PROVISIONING = 10 * 60_000;
const RETRY_INTERVAL = 5 * 60_000;
const KUBERNETES_OWN = 'persistentvolume-controller';

interface Provisioning {
  readonly claim: Claim;
  readonly storageClass: StorageClass;
  readonly driver: string;
  readonly state: 'absent' | 'down' | 'failing' | 'silent' | 'under-way';
  readonly failure?: ClusterEvent;
  /** When provisioning that is under way has taken too long. */
  readonly deadline?: number;
  /** Its failures from before its class existed. */
  readonly outdated?: ClusterEvent[];
  readonly fault?: Awaited<ReturnType<typeof controllerFault>>;
  /** From the claim to the provisioner. */
  readonly links: Text[];
}

export async function eventsAbout(
  { lookup, namespace }: CauseContext,
  { kind, metadata }: Claim,
): Promise<ClusterEvent[]> {
  const events = found(await lookup.events({ namespace, kind, name: metadata.name })) ?? [];
  return events.filter(({ about }) => !about.uid || about.uid === metadata.uid);
}

function linksOf(storageClass: StorageClass, driver: string): Text[] {
  const { provisioner } = storageClass;
  return provisioner === driver
    ? [say`Its ${kinded(storageClass)} leaves provisioning to ${driver}.`]
    : [
        say`Its ${kinded(storageClass)} names the in-tree provisioner ${provisioner}, whose work Kubernetes hands to the CSI driver ${driver}.`,
      ];
}

async function assess(
  context: CauseContext,
  claim: Claim,
  storageClass: StorageClass,
): Promise<Provisioning | undefined> {
  const { snapshot, now, record } = context;
  const driver = driverOfProvisioner(storageClass.provisioner);
  const common = { claim, storageClass, driver, links: linksOf(storageClass, driver) };
  const [events, { controllers, nodePlugins, complete }] = await Promise.all([
    eventsAbout(context, claim),
    findCsiWorkloads(context, driver),
  ]);
  const copies = isHostedDriver(driver) ? [] : controllers.map(({ workload }) => workload);
  const fault = await controllerFault(
    context,
    copies,
    say`It assumes that ${driver} provisions the volume once it runs.`,
  );
  const outcome = events.find(({ reason }) => reason === 'ProvisioningFailed' || reason === 'ProvisioningSucceeded');
  // The class exists by now, whatever an earlier event said.
  const failure = outcome?.warning && !/^storageclass\S* "[^"]+" not found/.test(outcome.message) ? outcome : undefined;
  // A provisioner that has just answered is running, whatever is wrong with a workload that merely looks like it.
  const hasAnswered = failure && failure.source !== KUBERNETES_OWN && now - failure.lastAt < RETRY_INTERVAL;
  if (fault && !hasAnswered) return { ...common, state: 'down', fault, failure };
  if (failure) return { ...common, state: 'failing', failure };

  const waits = waitsForConsumer(claim, snapshot);
  const created = timeOf(claim.metadata.creationTimestamp) ?? now;
  const requested = events.findLast(({ reason }) => reason === 'ExternalProvisioning')?.firstAt;
  const age = now - (requested ?? (waits ? Math.max(created, record.createdAt) : created));
  const answered = events.some(({ reason, source }) => reason.startsWith('Provisioning') && source !== KUBERNETES_OWN);
  const servedBefore = snapshot.tables.volumes
    .by('class', storageClass.metadata.name)
    .some(({ metadata }) => labelOf(metadata.annotations, 'pv.kubernetes.io/provisioned-by') === driver);
  const visible =
    copies.length + nodePlugins.length > 0 ||
    isRegistered(snapshot, driver) ||
    driver.startsWith('kubernetes.io/') ||
    isHostedDriver(driver);
  const certain = complete && !snapshot.lacks('CSIDriver') && !snapshot.lacks('CSINode');
  if (certain && !visible && !answered && !(servedBefore && age < FIRST_ANSWER)) return { ...common, state: 'absent' };
  if (waits && selectedNodeOf(claim) === undefined) return undefined;
  const deadline = now - age + (answered ? USUAL_PROVISIONING : FIRST_ANSWER);
  return { ...common, state: now < deadline ? 'under-way' : 'silent', deadline, outdated: outcome && [outcome] };
}

const provisioningsOf = memoize(async (context: CauseContext) => {
  const waiting = await claimsInState(context, 'provisioning');
  return Promise.all(waiting.map(({ claim, storageClass }) => assess(context, claim, storageClass)));
});

/** The first claim that waits for a provisioner in this state. */
export async function provisioning(context: CauseContext, state: Provisioning['state']) {
  return (await provisioningsOf(context)).find((each) => each?.state === state);
}
