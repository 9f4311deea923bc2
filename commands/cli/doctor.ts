import { sampleMessages } from '../../src/bot/samples.js';
import { secretsOf } from '../../src/config/credentials.js';
import { ConfigError } from '../../src/config/error.js';
import { loadSettings } from '../../src/config/load.js';
import { type CheckGroup, type CheckResult, fail } from '../../src/doctor/check-result.js';
import { checkMessages } from '../../src/doctor/messages.js';
import { formatGroup, formatSummary } from '../../src/doctor/report.js';
import { runCheck, runChecks } from '../../src/doctor/run-checks.js';
import { useProxy } from '../../src/slack/client/connection.js';
import { redactor } from '../../src/telemetry/log.js';
import { Style, terminalOf } from '../../src/terminal/style.js';

interface Options {
  readonly messages?: boolean;
}

function begin({ messages }: Options): {
  groups: (CheckGroup | Promise<CheckGroup>)[];
  redact: (text: string) => string;
} {
  try {
    const settings = loadSettings();
    useProxy();
    const samples = messages
      ? [runCheck('Messages', async () => checkMessages(settings.env, await sampleMessages()))]
      : [];
    return { groups: [...runChecks(settings), ...samples], redact: redactor(secretsOf(settings.env)) };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const results = [fail(error.message, 'Correct this and run doctor again: the other checks need the settings.')];
    return { groups: [{ title: 'Config', results }], redact: redactor([]) };
  }
}

/** `why-pending doctor`. Returns the exit code: 1 if any check fails. */
export async function doctor(options: Options): Promise<number> {
  const { groups, redact } = begin(options);
  const style = new Style(terminalOf(process.stdout, process.env));
  const results: CheckResult[] = [];
  for await (const group of groups) {
    results.push(...group.results);
    process.stdout.write(redact(formatGroup(group, style)));
  }
  process.stdout.write(formatSummary(results));
  return results.some(({ status }) => status === 'fail') ? 1 : 0;
}
