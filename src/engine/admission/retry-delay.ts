import { say } from '../../model/text.js';

/** Controllers do not watch quotas: they try again after a delay that doubles up to 1,000 seconds. */
export const RETRY_DELAY = say`The controller retries with a growing delay, so the pod may come up to 17 minutes after the quota has room.`;
