/** Settings that cannot be used. The message has a sentence per problem, a line each, and holds no secret. */
export class ConfigError extends Error {}

const MOST_PROBLEMS = 10;

export function configError(problems: readonly string[]): ConfigError {
  const more = problems.length - MOST_PROBLEMS;
  return new ConfigError([...problems.slice(0, MOST_PROBLEMS), ...(more > 0 ? [`And ${more} more.`] : [])].join('\n'));
}
