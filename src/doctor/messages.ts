import { setTimeout as sleep } from 'node:timers/promises';
import { webApi } from '@slack/bolt';
import type { Environment } from '../config/schema/environment.js';
import type { Message, Modal } from '../slack/blocks.js';
import { classify } from '../slack/client/classify.js';
import { createWebClient } from '../slack/client/connection.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

const LONGEST_WAIT_MS = 60_000;

/** What Slack finds wrong with a sample; undefined if nothing. Rejects if Slack gives no verdict. */
async function objectionTo(
  client: webApi.WebClient,
  sample: Message | Modal,
  mayWait = true,
): Promise<string | undefined> {
  try {
    await client.blocks.validate('type' in sample ? { view: sample } : { message: { blocks: sample.blocks } });
    return undefined;
  } catch (error) {
    const { errors } = error instanceof webApi.WebAPIPlatformError ? (error.data as webApi.BlocksValidateResponse) : {};
    if (errors?.length) return errors.map(({ pointer, message }) => `${pointer} ${message}`).join('; ');
    const failure = classify(error);
    if (failure.kind !== 'rate-limited' || !mayWait) throw failure;
    await sleep(Math.min(failure.retryAfterMs, LONGEST_WAIT_MS));
    return objectionTo(client, sample, false);
  }
}

/** Has Slack itself judge each sample. That needs no token, and posts nothing. */
export async function checkMessages(
  env: Environment,
  samples: Record<string, Message | Modal | undefined>,
): Promise<CheckResult[]> {
  const client = createWebClient(undefined, env.SLACK_API_URL);
  const results: CheckResult[] = [];
  let accepted = 0;
  for (const [name, sample] of Object.entries(samples)) {
    try {
      const objection = sample && (await objectionTo(client, sample));
      if (objection)
        results.push(fail(`Slack refuses the sample “${name}”: ${objection}`, 'Report this as a bug in why-pending.'));
      else if (sample) accepted++;
    } catch (error) {
      return [...results, warn(`The samples from “${name}” on were not checked: ${classify(error).code}.`)];
    }
  }
  return [ok(`Slack accepts ${accepted} sample messages and dialogs.`), ...results];
}
