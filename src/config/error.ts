/** Settings that cannot be used. The message has a sentence per problem, a line each, and holds no secret. */
export class ConfigError extends Error {}

const MOST_PROBLEMS = 10;

/** Only the problems that are shown are worded, since a file may have thousands. */
export function configError<T>(problems: readonly T[], word: (problem: T) => string = String): ConfigError {
  const more = problems.length - MOST_PROBLEMS;
  const shown = problems.slice(0, MOST_PROBLEMS).map(word);
  return new ConfigError([...shown, ...(more > 0 ? [`And ${more} more.`] : [])].join('\n'));
}
