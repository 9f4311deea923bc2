import { listNames } from '../../addons/names.js';
import type { Investigation } from '../../investigation.js';
import { advise } from '../../proposal.js';
import { agree, count, quote, say } from '../../text.js';
import type { CauseDefinition, Finding } from '../cause.js';
import { isHeldBack } from './schedulers.js';
import { extenderRefused, portworxClaims, readStorageOutages, storkRejection, usesStork } from './stork.js';

async function find(investigation: Investigation): Promise<Finding | undefined> {
  const nodes = investigation.placement.fitting.map(({ node }) => node);
  if (nodes.length === 0 || !usesStork(investigation) || isHeldBack(investigation)) return undefined;
  const claims = portworxClaims(investigation);
  if (claims.length === 0) return undefined;
  const outageOf = await readStorageOutages(investigation);
  const outages = nodes.flatMap((node) => outageOf(node) ?? []);
  const [first] = outages;
  if (!first || outages.length < nodes.length) return undefined;

  const names = listNames(nodes);
  const only = nodes.length === 1 ? say`the only node that fits` : say`the ${count(nodes.length, 'node')} that fit`;
  const rejection = storkRejection(investigation);
  const needs = claims.every(({ direct }) => direct) ? say`, even for a direct-access volume` : say``;
  return {
    rank: 'root',
    weight: 1,
    summary: say`Stork rejects ${only}, because Portworx storage is ${first.state} on ${names}.`,
    chain: [
      say`Only ${names} ${agree(nodes.length, 'passes', 'pass')} the scheduler's own rules.`,
      say`For the Portworx claim ${listNames(claims, 2)}, Stork keeps only nodes whose storage driver is online${needs}.`,
      ...outages.slice(0, 4).map(({ detail }) => detail),
    ],
    evidence: rejection ? [say`Stork says ${quote(rejection.message)}.`] : [],
    root: first.root,
    proposals: [advise(say`Bring Portworx online on ${listNames(nodes, 3, 'or')}, and remove any label that stops it`)],
    replaces: ['scheduler-silent', ...(extenderRefused(investigation) ? ['extender-blocks'] : [])],
    holdsPod: true,
  };
}

export const storkStorageOffline: CauseDefinition = {
  code: 'stork-storage-offline',
  meaning: 'Portworx is offline, stopped or not installed on every node that fits the pod, so Stork rejects them.',
  cure: 'Bring storage online on one of those nodes.',
  stages: ['unscheduled'],
  find,
};
