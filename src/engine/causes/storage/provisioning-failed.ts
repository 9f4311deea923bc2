import { formatQuantity } from '../../../model/quantity.js';
import { refOf } from '../../../model/reference.js';
import { kinded, named, plain, quote, say, type Text } from '../../../model/text.js';
import { eventEvidence } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { classProposals } from './class-choice.js';
import { cannotShare } from './classes.js';
import { provisioning } from './provisioning.js';

const WRAPPERS = /^failed to provision volume with StorageClass "[^"]*": |rpc error: code = \w+ desc = /gi;

const CURES: [RegExp, Text][] = [
  [
    /unauthori[sz]ed|not authorized|access ?denied|permission ?denied|AuthorizationFailed|credential|WebIdentity|forbidden/i,
    say`Give the provisioner the cloud permissions or credentials that it lacks`,
  ],
  [
    /quota|limit ?exceeded|ResourceExhausted|insufficient|not enough|no space/i,
    say`Free or add storage, or raise the provider's quota`,
  ],
  [
    /selector is not supported/i,
    say`Create the claim again without its ${'selector'}, or create a volume with those labels`,
  ],
  [
    /(snapshot|data ?source).*(not found|not ready|not bound|being deleted)/i,
    say`Check that the claim's ${'dataSource'} exists and is ready`,
  ],
  [/no topology key|accessibility requirements/i, say`Check that the driver's node plugin runs on the chosen node`],
  [/no volume plugin matched/i, say`Move to a CSI driver: this in-tree provisioner has been removed from Kubernetes`],
];

/** A restore or a clone cannot be smaller than its source, and the provisioner gives both sizes in bytes. */
function sizesIn(message: string): Text[] | undefined {
  const match = /(?:less|smaller) than|greater than or equal/.test(message)
    ? /\b(\d{7,19})\b\D+\b(\d{7,19})\b/.exec(message)
    : null;
  const ascending = match
    ?.slice(1)
    .map(BigInt)
    .sort((a, b) => Number(a - b));
  return ascending?.map((bytes) => plain(formatQuantity('storage', bytes)));
}

export const provisioningFailed: CauseDefinition = {
  code: 'provisioning-failed',
  meaning: 'The provisioner runs, and fails to create the volume.',
  cure: "Act on its message: usually credentials, the provider's quota, or an access mode that the class cannot give.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'failing');
    if (!state?.failure) return undefined;
    const { claim, storageClass, driver, links, failure } = state;
    const reason = quote(failure.message.replace(WRAPPERS, ''));
    const unshareable =
      cannotShare(storageClass, claim) && /capabilit|access ?mode|multi.?node|ReadWrite/i.test(failure.message);
    const cure = CURES.find(([pattern]) => pattern.test(failure.message))?.[1];
    const [asked, needed] = /snapshot|source/i.test(failure.message) ? (sizesIn(failure.message) ?? []) : [];
    if (asked && needed) {
      const source = plain(/snapshot/i.test(failure.message) ? 'snapshot that it restores' : 'claim that it clones');
      return claimFinding(context, claim, {
        summary: say`Claim ${named(claim)} asks for ${asked}, less than the ${needed} of the ${source}, so no volume is made for it.`,
        links,
        evidence: [eventEvidence(failure)],
        root: refOf(claim),
        proposals: [advise(say`Create claim ${named(claim)} again with at least ${needed}`)],
      });
    }
    return claimFinding(context, claim, {
      summary: unshareable
        ? say`Claim ${named(claim)} asks for access mode ${'ReadWriteMany'}, which ${kinded(storageClass)} does not support: the disks of ${driver} attach to one node.`
        : say`Provisioning fails for claim ${named(claim)}: ${reason}.`,
      links: [...links, say`The provisioner answers ${reason}.`],
      evidence: [eventEvidence(failure)],
      root: refOf(unshareable ? claim : storageClass),
      proposals: unshareable
        ? [
            ...(await classProposals(context, claim, undefined)),
            advise(say`Create the claim again as ${'ReadWriteOnce'}, if one node is enough`),
          ]
        : [advise(cure ?? say`Read the log of provisioner ${driver}`)],
    });
  },
};
