import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { parseConfigFile } from './config-file.js';
import { parseDotenv } from './dotenv.js';
import { ConfigError, configError } from './error.js';
import { describeIssue, problemsOf, sentenceFor } from './issues.js';
import { readText } from './read-text.js';
import { Config } from './schema/config.js';
import { Environment } from './schema/environment.js';
import { GIT_VARIABLE } from './schema/gitops.js';

export interface Settings {
  readonly env: Environment;
  readonly config: Config;
}

type Variables = Readonly<Record<string, string | undefined>>;

const PATH_VARIABLES = ['KUBECONFIG', 'WHY_PENDING_CONFIG', 'WHY_PENDING_DATA_DIR'];

function gitSecretsIn(variables: Variables): Record<string, string> {
  const entries = Object.entries(variables).map(([name, value]) => [name, value?.trim()]);
  return Object.fromEntries(entries.filter(([name = '', value]) => value && GIT_VARIABLE.test(name)));
}

/** The real environment wins over `.env`. */
function loadEnvironment(variables: Variables, cwd: string): Environment {
  const path = resolve(cwd, '.env');
  // A Python virtual environment often has this name.
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const dotenv = parseDotenv((isFolder ? undefined : readText(path, '.env')) ?? '', '.env');
  const values: Record<string, string> = {};
  const places = new Map<PropertyKey | undefined, string>();
  for (const name of Object.keys(Environment.shape)) {
    // A Secret made with `echo` ends in a line break.
    const given = variables[name]?.trim();
    const saved = dotenv.get(name);
    const value = given || saved?.value.trim();
    if (!value) continue;
    values[name] = PATH_VARIABLES.includes(name) ? value.replace(/^(~|\$HOME|\$\{HOME\})(?=[/\\])/, homedir) : value;
    places.set(name, given ? 'The environment' : `.env, line ${saved?.line}`);
  }
  const parsed = Environment.safeParse(values, { error: describeIssue });
  const saved = Object.fromEntries([...dotenv].map(([name, { value }]) => [name, value]));
  if (parsed.success) return { ...parsed.data, gitSecrets: { ...gitSecretsIn(saved), ...gitSecretsIn(variables) } };
  const problems = problemsOf(Environment, parsed.error);
  throw configError(problems.map((problem) => sentenceFor(places.get(problem.path[0]) ?? 'The environment', problem)));
}

function loadConfig(fileName: string | undefined, cwd: string): Config {
  if (!fileName) return Config.parse({});
  if (fileName.includes('\n'))
    throw new ConfigError('WHY_PENDING_CONFIG must be the path of a file, not its contents.');
  const path = resolve(cwd, fileName);
  const text = readText(path, fileName);
  if (text === undefined) throw new ConfigError(`WHY_PENDING_CONFIG names ${path}, which does not exist.`);
  const config = parseConfigFile(text, fileName);
  const clusters = config.clusters.map((cluster) =>
    cluster.files ? { ...cluster, files: cluster.files.map((file) => resolve(dirname(path), file)) } : cluster,
  );
  return { ...config, clusters };
}

function checkConsistency({ env, config }: Settings): void {
  const names = config.clusters.map(({ name }) => name);
  const unknown = env.WHY_PENDING_CLUSTERS?.find((name) => !names.includes(name));
  if (unknown) {
    throw new ConfigError(`WHY_PENDING_CLUSTERS names ${unknown}, but the config has only ${names.join(', ')}.`);
  }
  if (env.WHY_PENDING_ROLE !== 'all' && !env.REDIS_URL) {
    throw new ConfigError(`WHY_PENDING_ROLE=${env.WHY_PENDING_ROLE} needs REDIS_URL, which gateway and workers share.`);
  }
}

/** The environment, `.env` and the config file. Throws `ConfigError`. */
export function loadSettings({
  env: variables = process.env,
  cwd = process.cwd(),
}: {
  env?: Variables;
  cwd?: string;
} = {}): Settings {
  const env = loadEnvironment(variables, cwd);
  const settings = { env, config: loadConfig(env.WHY_PENDING_CONFIG, cwd) };
  checkConsistency(settings);
  return settings;
}

/** For `edit`, which may run inside a repository whose `.env` is not ours. Throws `ConfigError`. */
export function loadGitOps(): { config: Config; gitSecrets: Record<string, string> } {
  return { config: loadConfig(process.env.WHY_PENDING_CONFIG, process.cwd()), gitSecrets: gitSecretsIn(process.env) };
}
