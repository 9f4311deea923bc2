import { z } from 'zod';

const token = (prefix: string, kind: string) =>
  z.string().regex(new RegExp(`^(xoxe\\.)?${prefix}[!-~]+$`), `must be ${kind}, which starts with ${prefix}`);

const PORT = 'must be a port number from 0 to 65535';
const REDIS =
  'must be a URL such as redis://:password@host:6379, or rediss:// for TLS, with any % / # ? or @ in the password percent-encoded';

function isDecodable(url: string): boolean {
  try {
    return Boolean(decodeURIComponent(url));
  } catch {
    return false;
  }
}

/** Empty variables count as unset. Which Slack credentials are needed depends on the role: see `missingCredentials`. */
export const Environment = z.object({
  SLACK_BOT_TOKEN: token('xoxb-', 'the Bot User OAuth Token').optional().describe('The bot’s token. Required.'),
  SLACK_APP_TOKEN: token('xapp-', 'an app-level token')
    .optional()
    .describe('An app-level token with `connections:write`, for Socket Mode.'),
  SLACK_SIGNING_SECRET: z
    .string()
    .optional()
    .describe('For HTTP mode, at `POST /slack/events`. Socket Mode wins if both are set.'),
  SLACK_API_URL: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as https://slack-gov.com/api/' })
    .transform((url) => (url.endsWith('/') ? url : `${url}/`))
    .optional()
    .describe('The Web API’s base, for GovSlack or a stand-in.'),
  HOST: z.string().optional().describe('The address to listen on. Without it: all of them.'),
  PORT: z
    .string()
    .regex(/^\d{1,5}$/, PORT)
    .transform(Number)
    .pipe(z.number().max(65_535, PORT))
    .prefault('3000')
    .describe('Serves `/healthz`, `/readyz`, `/metrics` and HTTP mode.'),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: REDIS })
    .refine(isDecodable, { error: REDIS, when: ({ issues }) => issues.length === 0 })
    .optional()
    .describe('Keeps jobs and records in Redis (`rediss://` for TLS). Needed for more than one process.'),
  WHY_PENDING_DATA_DIR: z.string().default('.why-pending').describe('Where records are kept without Redis.'),
  KUBECONFIG: z.string().optional().describe('Without it: the cluster that the bot runs in, else kubectl’s default.'),
  WHY_PENDING_CONFIG: z.string().optional().describe('The path of the config file.'),
  WHY_PENDING_ROLE: z
    .enum(['all', 'gateway', 'worker'])
    .default('all')
    .describe('A `gateway` receives from Slack, a `worker` watches clusters and runs jobs, and `all` does both.'),
  WHY_PENDING_CLUSTERS: z
    .string()
    .transform((names) => names.split(/[\s,]+/).filter(Boolean))
    .optional()
    .describe('The configured clusters that this worker serves, separated by commas. Without it: all of them.'),
  WHY_PENDING_SIGNING_KEY: z
    .string()
    .min(16, 'must have at least 16 characters')
    .optional()
    .describe('Signs apply jobs; the same in every process. Without it, a key is derived from the bot token.'),
  WHY_PENDING_HEARTBEAT_URL: z
    .url({ protocol: /^https?$/, error: 'must be a URL' })
    .refine((url) => !/^https?:\/\/[^/]*@/.test(url), 'must not hold a user name or password')
    .optional()
    .describe('Fetched once a minute while the bot is healthy, so that a monitor notices when it is not.'),
  WHY_PENDING_GIT_TOKEN: z
    .string()
    .optional()
    .describe('The token for pull requests. `gitops` may name other variables that start with `WHY_PENDING_GIT_`.'),
  LOG_LEVEL: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('The least severe level that is logged.'),
});

export type Environment = z.output<typeof Environment> & {
  /** Every variable that starts with `WHY_PENDING_GIT_`, by name. */
  readonly gitSecrets?: Readonly<Record<string, string>>;
};
