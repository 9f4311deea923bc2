import { webApi } from '@slack/bolt';
import { type FailureKind, SlackFailure } from '../failure.js';

const CODES: Partial<Record<FailureKind, string[]>> = {
  'not-in-channel': [
    'not_in_channel',
    'channel_not_found',
    'restricted_action',
    'restricted_action_read_only_channel',
    'restricted_action_thread_only_channel',
    'team_access_not_granted',
  ],
  archived: ['is_archived', 'channel_is_archived', 'is_inactive'],
  'parent-gone': ['message_not_found', 'thread_not_found', 'invalid_thread_ts', 'cannot_reply_to_message'],
  uneditable: ['edit_window_closed', 'cant_update_message'],
  'rate-limited': ['ratelimited', 'rate_limited', 'message_limit_exceeded'],
  unreachable: ['external_channel_migrating', 'team_added_to_org', 'org_login_required'],
  'in-doubt': ['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout', 'update_failed'],
  'bad-token': [
    'invalid_auth',
    'not_authed',
    'account_inactive',
    'token_revoked',
    'token_expired',
    'not_allowed_token_type',
  ],
  'missing-scope': ['missing_scope'],
};

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'ENETUNREACH', 'UND_ERR_CONNECT_TIMEOUT'];
const DEFAULT_RETRY_AFTER_MS = 1000;

function networkCode(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown error';
  if ('code' in error && typeof error.code === 'string') return error.code;
  return error.cause ? networkCode(error.cause) : error.name;
}

function failureOfCode(code: string): SlackFailure {
  const kind = (Object.keys(CODES) as FailureKind[]).find((kind) => CODES[kind]?.includes(code)) ?? 'rejected';
  return new SlackFailure(kind, code, kind === 'rate-limited' ? DEFAULT_RETRY_AFTER_MS : 0);
}

/** A response URL's refusal has its code in `body`, bare or as JSON. */
export function failureOfStatus(status: number, retryAfter?: string | null, body = ''): SlackFailure {
  if (status === 429) {
    return new SlackFailure('rate-limited', 'ratelimited', Number(retryAfter) * 1000 || DEFAULT_RETRY_AFTER_MS);
  }
  const [, code] = /(?:^|"error":\s*")([a-z]+(?:_[a-z]+){1,5})(?:"|\s*$)/.exec(body) ?? [];
  if (code && (status < 500 || code.startsWith('invalid_'))) return failureOfCode(code);
  return new SlackFailure(status >= 500 ? 'in-doubt' : 'rejected', `HTTP ${status}`);
}

/** Keeps only a code of the original error, whose other fields may hold a token or a response_url. */
export function classify(error: unknown): SlackFailure {
  if (error instanceof SlackFailure) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) return failureOfStatus(429, String(error.retryAfter));
  if (error instanceof webApi.WebAPIHTTPError) return failureOfStatus(error.statusCode);
  if (error instanceof webApi.WebAPIPlatformError) return failureOfCode(error.data.error);
  const code = networkCode(error instanceof webApi.WebAPIRequestError ? error.original : error);
  return new SlackFailure(NEVER_CONNECTED.includes(code) ? 'unreachable' : 'in-doubt', code);
}
