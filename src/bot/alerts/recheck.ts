import { defineJob } from '../core/job.js';
import { incidentsOf } from './collections.js';
import { reconcileNow } from './reconcile.js';
import { byImpact, isOpen } from './rules/incident.js';
import { RECHECK } from './specs.js';
import { refreshThread } from './threads.js';

/** As many as a message shows in full. The sweep keeps the rest current. */
const MOST_WORKLOADS = 5;

export const recheck = defineJob({
  ...RECHECK,
  async run({ thread }, services) {
    const incidents = await incidentsOf(services, services.cluster.name).values();
    const members = incidents.filter((incident) => incident.thread?.id === thread && isOpen(incident)).sort(byImpact);
    for (const { key } of members.slice(0, MOST_WORKLOADS)) await reconcileNow(services, { key, force: true });
    await refreshThread(services, thread);
  },
});
