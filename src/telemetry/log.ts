import { type DestinationStream, destination, type Logger, pino, stdSerializers, stdTimeFunctions } from 'pino';

export type Log = Logger;

const HIDDEN = '[redacted]';

/** Credentials by their shape, each with what precedes it as the first group. None matches across a JSON string's end. */
const CREDENTIALS = [
  /()\b(?:xox[a-z]|xapp)[-.][\w.-]+/g,
  /(\bBearer )[\w.~+/=-]+/gi,
  /()\beyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  /(:\/\/[^\s:/@"\\]*:)[^\s/"\\]+(?=@)/g,
  // A response URL lets its holder post, and a socket ticket lets them connect.
  /(\/\/hooks\.slack[\w.-]*\/)[^\s"\\]+/g,
  /([?&]ticket=)[^\s&"\\]+/g,
];

const SHORTEST_SECRET = 8;

/** Takes the given secrets, and whatever is shaped like a credential, out of a text. */
export function redactor(secrets: readonly (string | undefined)[]): (text: string) => string {
  const known = secrets.flatMap((secret) =>
    secret && secret.length >= SHORTEST_SECRET ? [secret, JSON.stringify(secret).slice(1, -1)] : [],
  );
  return (text) =>
    CREDENTIALS.reduce(
      (rest, shape) => rest.replace(shape, `$1${HIDDEN}`),
      known.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text),
    );
}

export interface LogOptions {
  readonly level?: string;
  readonly secrets?: readonly (string | undefined)[];
  readonly stream?: DestinationStream;
  /** A line whose `err` passes is left out. */
  readonly isRepeat?: (error: unknown) => boolean;
}

/** JSON lines on standard output. The finished line is scrubbed, so no field or nested error can carry a token out. */
export function createLog({ level = 'info', secrets = [], stream, isRepeat }: LogOptions = {}): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      hooks: {
        streamWrite: redactor(secrets),
        logMethod(args, write) {
          if (!isRepeat?.((args[0] as { err?: unknown } | undefined)?.err)) write.apply(this, args);
        },
      },
    },
    stream ?? destination({ sync: true }),
  );
}

/** Libraries hang whole requests on their errors, so only these fields are kept. */
function describeError(error: unknown) {
  if (error === undefined) return undefined;
  if (!(error instanceof Error)) return { message: String(error) };
  const { type, message, stack, code } = stdSerializers.err(error);
  return { type, message, stack, code };
}
