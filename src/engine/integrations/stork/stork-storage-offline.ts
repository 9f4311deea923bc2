import { agree, count, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import { isHeldBack } from '../../facts/scheduling.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { portworxClaims, readStorageOutages, storkRejection, usesStork } from './stork.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const nodes = context.placement.fitting.map(({ node }) => node);
  if (nodes.length === 0 || !usesStork(context) || isHeldBack(context)) return undefined;
  const claims = portworxClaims(context);
  if (claims.length === 0) return undefined;
  const outageOf = await readStorageOutages(context);
  const outages = nodes.flatMap((node) => outageOf(node) ?? []);
  const [first] = outages;
  if (!first || outages.length < nodes.length) return undefined;

  const names = listNames(nodes);
  const only = nodes.length === 1 ? say`the only node that fits` : say`the ${count(nodes.length, 'node')} that fit`;
  const rejection = storkRejection(context);
  const needs = claims.every(({ direct }) => direct) ? say`, even for a direct-access volume` : say``;
  return {
    summary: say`Stork rejects ${only}, because Portworx storage is ${first.state} on ${names}.`,
    chain: [
      say`Only ${names} ${agree(nodes.length, 'passes', 'pass')} the scheduler's own rules.`,
      say`For the Portworx claim ${listNames(claims, 2)}, Stork keeps only nodes whose storage driver is online${needs}.`,
      ...outages.slice(0, 4).map(({ detail }) => detail),
    ],
    evidence: rejection ? [say`Stork says ${quote(rejection.message)}.`] : [],
    root: first.root,
    proposals: [advise(say`Bring Portworx online on ${listNames(nodes, 3, 'or')}, and remove any label that stops it`)],
  };
}

export const storkStorageOffline: CauseDefinition = {
  code: 'stork-storage-offline',
  meaning: 'Portworx is offline, stopped or not installed on every node that fits the pod, so Stork rejects them.',
  cure: 'Bring storage online on one of those nodes.',
  stages: ['unscheduled'],
  find,
};
