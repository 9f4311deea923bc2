import { say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const noNodes: CauseDefinition = {
  code: 'no-nodes',
  meaning: 'The cluster has no node at all.',
  cure: 'Add a node, or find out why the machines do not register.',
  stages: ['unscheduled'],
  find({ snapshot }) {
    if (snapshot.nodes.length > 0 || snapshot.lacks('Node')) return undefined;
    return {
      summary: say`The cluster has no nodes.`,
      chain: [say`No node has registered with the API server.`],
      proposals: [advise(say`Add a node, or find out why the machines do not register`)],
    };
  },
};
