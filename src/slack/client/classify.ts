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
  'rate-limited': ['ratelimited', 'rate_limited'],
  'in-doubt': ['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout'],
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

export function failureOfStatus(status: number, retryAfter?: string | null): SlackFailure {
  if (status !== 429) return new SlackFailure(status >= 500 ? 'in-doubt' : 'rejected', `HTTP ${status}`);
  return new SlackFailure('rate-limited', 'ratelimited', Number(retryAfter) * 1000 || DEFAULT_RETRY_AFTER_MS);
}

/** Keeps only a code of the original error, whose other fields may hold a token or a response_url. */
export function classify(error: unknown): SlackFailure {
  if (error instanceof SlackFailure) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) return failureOfStatus(429, String(error.retryAfter));
  if (error instanceof webApi.WebAPIHTTPError) return failureOfStatus(error.statusCode);
  if (error instanceof webApi.WebAPIPlatformError) {
    const code = error.data.error;
    const kind = (Object.keys(CODES) as FailureKind[]).find((kind) => CODES[kind]?.includes(code)) ?? 'rejected';
    return new SlackFailure(kind, code, kind === 'rate-limited' ? DEFAULT_RETRY_AFTER_MS : 0);
  }
  const code = networkCode(error instanceof webApi.WebAPIRequestError ? error.original : error);
  return new SlackFailure(NEVER_CONNECTED.includes(code) ? 'unreachable' : 'in-doubt', code);
}
