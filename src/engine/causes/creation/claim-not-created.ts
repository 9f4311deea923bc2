import { refOf } from '../../../model/reference.js';
import { kinded, quote, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { whatChanged } from './mended.js';
import { raiseQuota, reportedShortfalls, shortfallWords } from './quotas.js';
import { unwrapped } from './refusal.js';

export const claimNotCreated: CauseDefinition = {
  code: 'claim-not-created',
  meaning: "A StatefulSet cannot create a pod's claim, usually for lack of storage quota, so it creates no pod.",
  cure: 'Raise the quota or free some storage; otherwise act on the quoted message.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    const name = /(?:create Claim|failed to create PVC) ([^\s:]+)/i.exec(refusal?.message ?? '')?.[1];
    if (!refusal || !name || context.snapshot.claim(context.namespace, name)) return undefined;
    if (await whatChanged(context, refusal.message)) return undefined;
    const shortfalls = await reportedShortfalls(context, refusal.message);
    const [first] = shortfalls;
    const answer = quote(unwrapped(refusal.message));
    const why = first ? say`it would exceed ${kinded(first.quota)}, where ${shortfallWords(first)}` : answer;
    return {
      summary: say`The pod is not created because its claim ${name} is refused: ${why}.`,
      chain: [
        say`${kinded(refusal.creator)} creates each pod's claims before the pod.`,
        say`The API server refuses claim ${name}: ${why}.`,
      ],
      evidence: [say`The API server says ${answer}`],
      root: first && refOf(first.quota),
      proposals: first
        ? [
            ...raiseQuota(context, shortfalls, refusal.missing),
            advise(say`Free some of the namespace's ${first.resource}`),
          ]
        : [],
    };
  },
};
