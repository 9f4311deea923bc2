import { connect } from '../cluster/api/client.js';
import { LiveLookup } from '../cluster/live/lookup.js';
import type { Settings } from '../config/load.js';
import { Remotes } from '../gitops/remotes.js';
import { findProgram, type Program, runProgram } from '../gitops/workspace/programs.js';
import { Scratch } from '../gitops/workspace/scratch.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

const VERSION_FLAGS = {
  git: ['--version'],
  helm: ['version', '--short'],
  kustomize: ['version'],
  kubectl: ['version', '--client'],
};
/** The first that reads its settings from the environment, which keeps the token off the command line. */
const OLDEST_GIT_MINOR = 31;

async function checkProgram(program: Program, home: string): Promise<CheckResult> {
  if (!findProgram(program))
    return fail(`${program} is not on the PATH.`, 'Install it, or use the image, which has it.');
  const { ok: ran, stdout } = await runProgram(program, VERSION_FLAGS[program], { home, timeoutMs: 20_000 });
  const [version, major, minor] = /(\d+)\.(\d+)\.\d+/.exec(stdout) ?? [];
  if (!ran) return fail(`${program} is on the PATH, but does not run.`);
  if (program === 'git' && major === '2' && Number(minor) < OLDEST_GIT_MINOR)
    return fail(`git ${version} is too old.`, 'Use 2.31 or later.');
  return ok(`${program} ${version ?? 'of an unknown version'} runs.`);
}

async function checkRepository(
  url: string,
  tokenVariable: string,
  remotes: Remotes,
  { env }: Settings,
): Promise<CheckResult> {
  if (url.endsWith('/*') && env.gitSecrets?.[tokenVariable])
    return warn(`The token for ${url} was not checked: that names no one repository.`);
  try {
    const { host } = await remotes.repository(url.replace(/\*$/, 'any'));
    if (await host.mayPush()) return ok(`The credentials for ${url} may push a branch.`);
    return fail(
      `The credentials for ${url} may read it, but not push a branch.`,
      'Give them write access to contents and pull requests.',
    );
  } catch (error) {
    return fail((error as Error).message.replaceAll('`', ''));
  }
}

async function checkHub(context: string, { env }: Settings): Promise<CheckResult> {
  const client = connect({ context, kubeconfig: env.KUBECONFIG });
  const query = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadataOnly: true };
  const { status } = await new LiveLookup(client).list(query).finally(() => client.close());
  return status === 'found'
    ? ok(`The Applications on the hub ${context} can be read.`)
    : fail(
        `The Applications on the hub ${context} cannot be read.`,
        'Its user needs get and list on applications.argoproj.io.',
      );
}

/** The tools that find an edit, and the credentials that push it. */
export async function checkGitOps(settings: Settings): Promise<CheckResult[]> {
  const { gitops } = settings.config;
  const secrets = settings.env.gitSecrets ?? {};
  const remotes = new Remotes(gitops, secrets);
  const scratch = new Scratch();
  const builder = !findProgram('kustomize') && findProgram('kubectl') ? 'kubectl' : 'kustomize';
  const unset = gitops.chartSources.filter(({ passwordVariable }) => passwordVariable && !secrets[passwordVariable]);
  return Promise.all([
    ...(['git', 'helm', builder] as const).map((program) => checkProgram(program, scratch.root)),
    ...gitops.repositories.map(({ url, tokenVariable }) => checkRepository(url, tokenVariable, remotes, settings)),
    ...unset.map(({ url, passwordVariable }) => fail(`${passwordVariable} is not set, and ${url} needs it.`)),
    ...gitops.argoDestinations.flatMap(({ hubContext }) => (hubContext ? [checkHub(hubContext, settings)] : [])),
  ]).finally(() => scratch.remove());
}
