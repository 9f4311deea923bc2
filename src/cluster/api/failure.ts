import { z } from 'zod';
import { ApiError, InputError } from './error.js';

const Status = z.object({ message: z.string().catch(''), reason: z.string().catch(''), code: z.number().catch(500) });
const MAX_MESSAGE = 600;

const NETWORK_PROBLEMS: Record<string, string> = {
  ECONNREFUSED: 'refused the connection',
  ECONNRESET: 'dropped the connection',
  EPIPE: 'dropped the connection',
  ERR_STREAM_PREMATURE_CLOSE: 'dropped the connection',
  ENOTFOUND: 'has a name that does not resolve',
  EAI_AGAIN: 'has a name that does not resolve',
  EHOSTUNREACH: 'cannot be reached from this network',
  ENETUNREACH: 'cannot be reached from this network',
  ETIMEDOUT: 'did not answer in time',
  EPROTO: 'does not speak TLS',
};

/** A request that got no answer. `server` starts the sentence. */
export function networkError(server: string, error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof InputError) return new ApiError(error.message, 0, 'Credentials');
  const { code = '', message } = error as NodeJS.ErrnoException;
  const untrusted = /CERT|SIGNATURE/.test(code) && `has a certificate that the kubeconfig does not trust (${code})`;
  const badKey = code.startsWith('ERR_OSSL') && "could not be asked: the kubeconfig's certificate or key is malformed";
  const clause = NETWORK_PROBLEMS[code] || untrusted || badKey || `could not be asked (${message.split('\n')[0]})`;
  return new ApiError(`${server} ${clause}.`, 0, code);
}

/** The body of an error response, or the object of a watch's ERROR event. */
export function statusError(server: string, body: unknown, httpStatus?: number, retryAfter?: string): ApiError {
  const { message = '', reason = '', code = 500 } = Status.safeParse(body).data ?? {};
  const status = httpStatus ?? code;
  const said = message.replace(/\s+/g, ' ').trim().replace(/\.$/, '').slice(0, MAX_MESSAGE);
  const retryAfterMs = Number(retryAfter) > 0 ? Number(retryAfter) * 1000 : undefined;
  return new ApiError(sentence(server, status, said), status, reason, retryAfterMs);
}

function sentence(server: string, status: number, said: string): string {
  if (status === 401) return `${server} rejected the credentials; they may have expired.`;
  if (status === 429 && !/disruption budget/.test(said)) return `${server} is overloaded and is turning requests away.`;
  if (status >= 500 || !said) return `${server} answered with HTTP ${status}${said && `: ${said}`}.`;
  return `The API server refused: ${said}.`;
}
