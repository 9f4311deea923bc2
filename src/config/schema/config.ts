import { z } from 'zod';
import { AccessSettings } from './access.js';
import { Alerts } from './alerts.js';
import { Clusters } from './clusters.js';
import { GitOps } from './gitops.js';
import { Remediation } from './remediation.js';
import { configSection } from './values.js';

/** The config file. Durations parse to milliseconds. `Config.parse({})` gives the defaults. */
export const Config = z.strictObject({
  clusters: Clusters,
  alerts: Alerts,
  access: AccessSettings,
  remediation: Remediation,
  gitops: GitOps,
  diagnosis: configSection({
    logLines: z
      .boolean()
      .default(false)
      .describe('Quote the last log lines of a crashing container. Logs can hold secrets; needs `get` on `pods/log`.'),
    docsUrl: z
      .url({ protocol: /^https?$/, error: 'must be a URL' })
      .optional()
      .describe('Where docs/causes.md is published. Each cause’s code then links to its explanation.'),
  }).describe('What an answer may include.'),
  limits: configSection({
    commandLength: z.int().min(50).max(4000).default(1000).describe('The most characters in a command.'),
    commandsPerMinute: z.int().min(1).default(30).describe('The most commands from one person in a minute.'),
    requestBytes: z.int().min(65_536).default(1_048_576).describe('The largest request body in HTTP mode.'),
  }).describe('Beyond each of these, the bot refuses at once and says why.'),
});

export type Config = z.output<typeof Config>;
