import { say } from '../../../model/text.js';
import { describeOrigin, originOf, type RequestOrigin } from '../../facts/request-origin.js';
import { shortfallOf } from '../../facts/shortfall.js';
import { describeMiss } from '../../node-report/room.js';
import type { CauseDefinition } from '../cause.js';
import { roomFinding } from './room-finding.js';
import { shortfallCauses } from './shortfall-causes.js';

/** A cause for a pod that would fit but for a request that its author did not write, or would not think of. */
function unexpectedRequest(definition: {
  code: RequestOrigin['code'];
  meaning: string;
  cure: string;
}): CauseDefinition {
  return {
    ...definition,
    stages: ['unscheduled'],
    runsInSimulation: true,
    async find(context) {
      const shortfall = shortfallOf(context);
      const origin = shortfall && (await originOf(context));
      if (!shortfall || origin?.code !== definition.code || !origin.decisive) return undefined;
      const words = shortfallCauses.find(({ code }) => code === shortfall.code)?.explain;
      if (!words) return undefined;
      const finding = await roomFinding(shortfall, context, words);
      const lack =
        shortfall.code === 'too-big-for-any-node'
          ? finding.summary
          : say`No node open to the pod has room: ${describeMiss(shortfall.nearest)}.`;
      return { ...finding, summary: say`${lack} ${describeOrigin(origin)}` };
    },
  };
}

export const unexpectedRequestCauses = [
  unexpectedRequest({
    code: 'request-from-limit-range',
    meaning: 'The manifest sets no request, a LimitRange supplied one, and no node has room for it.',
    cure: "Set a smaller request in the manifest, lower the LimitRange's default, or add a node.",
  }),
  unexpectedRequest({
    code: 'request-copied-from-limit',
    meaning: 'The manifest sets a limit and no request, so the request equals the limit, and no node has room for it.',
    cure: 'Set a request below the limit.',
  }),
  unexpectedRequest({
    code: 'request-set-by-init-container',
    meaning:
      'An init container requests more than the running pod does. The larger of the two counts, and does not fit.',
    cure: "Lower the init container's request.",
  }),
  unexpectedRequest({
    code: 'request-added-by-sidecar',
    meaning: 'The pod would fit but for the request of a sidecar that a webhook injected.',
    cure: "Lower the sidecar's request in the injector's settings, lower the pod's own, or add a node.",
  }),
  unexpectedRequest({
    code: 'request-added-by-overhead',
    meaning: 'The pod would fit but for the overhead that its RuntimeClass adds.',
    cure: "Lower the pod's own request by as much, or add a node.",
  }),
];
