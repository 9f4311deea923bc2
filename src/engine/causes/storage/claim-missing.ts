import { similarNames } from '../../../model/near-miss.js';
import { isFinished } from '../../../model/pod.js';
import { namespaceOf } from '../../../model/reference.js';
import { kinded, NOTHING, named, onlyFor, quote, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { claimRef } from '../../facts/volume-confinement.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { claimTemplateOf } from './reclass.js';

function repoint(from: string, to: string): Proposal {
  return {
    title: say`Use claim ${to} instead of ${from}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        for (const { persistentVolumeClaim: source } of spec.volumes ?? []) {
          if (source?.claimName === from) source.claimName = to;
        }
      }),
    ],
    warnings: [say`The pod will read and write whatever data ${to} holds.`],
  };
}

/** A claim that another workload uses holds that workload's data. */
function isSpare({ snapshot, namespace, workload }: CauseContext, name: string): boolean {
  const users = snapshot.podsUsingClaim(namespace, name).filter((pod) => !isFinished(pod));
  const ours = users.every((pod) => workload && snapshot.workloadOf(pod)?.uid === workload.uid);
  return ours || (snapshot.claim(namespace, name)?.spec?.accessModes ?? []).some((mode) => mode.endsWith('Many'));
}

/** A controller makes this claim, so its name is no mistake. */
function notMadeYet(context: CauseContext, name: string, ephemeral: boolean): Finding {
  const { events, namespace, subject } = context;
  const claim = claimRef(namespace, name);
  const failure = events.find(({ reason }) => reason === 'FailedBinding');
  const maker = ephemeral ? say`The ephemeral volume controller` : kinded(subject);
  const why = failure ? say`: ${quote(failure.message)}` : NOTHING;
  return claimFinding(context, claim, {
    summary: say`Claim ${named(claim)} does not exist. ${maker} should create it, and has not${why}.`,
    links: [say`${maker} creates it from a template, and has not${why}.`],
    proposals: [
      advise(
        ephemeral
          ? say`Check the namespace's storage quota`
          : say`Delete the pod, so that the StatefulSet creates it again with its claim`,
      ),
    ],
  });
}

export const claimMissing: CauseDefinition = {
  code: 'claim-missing',
  meaning: 'The pod mounts a PersistentVolumeClaim that is not in its namespace.',
  cure: 'Create the claim, or point the volume at the one that was meant.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'missing');
    if (!state) return undefined;
    const { snapshot, namespace, record } = context;
    const { name, ephemeral } = state;
    if (ephemeral || (await claimTemplateOf(context, name))) return notMadeYet(context, name, ephemeral);
    const claim = claimRef(namespace, name);
    const existing = snapshot.tables.claims
      .by('namespace', namespace)
      .filter(
        ({ metadata }) => !metadata.deletionTimestamp && !record.claims.some((own) => own.name === metadata.name),
      );
    const { likeliest } = similarNames(
      name,
      existing.map(({ metadata }) => metadata.name),
    );
    const [namesake] = snapshot.tables.namespaces.all().flatMap((other) => snapshot.claim(other.name, name) ?? []);
    const hint = likeliest
      ? say`The similar ${likeliest} does.`
      : namesake &&
        onlyFor(
          namespaceOf(namesake),
          say`There is ${kinded(namesake)}, but a pod can only use claims in its own namespace.`,
        );
    return claimFinding(context, claim, {
      summary: say`The pod mounts ${kinded(claim)}, which does not exist.${hint ? say` ${hint}` : NOTHING}`,
      links: [say`No claim of that name exists in the namespace.`, ...(hint ? [hint] : [])],
      proposals: [
        ...(likeliest && isSpare(context, likeliest) ? [repoint(name, likeliest)] : []),
        advise(say`Create ${kinded(claim)}`),
      ],
    });
  },
};
