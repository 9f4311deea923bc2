import { setTimeout as sleep } from 'node:timers/promises';
import { useRenderers } from '../gitops/repository.js';
import { application, chartAt, STUCK_VALUES } from '../gitops/shop.js';
import { commitTo } from '../support/git/clone.js';
import { startGitea } from '../support/git/gitea.js';
import { installApplications, startSync } from '../support/git/sync.js';

const REVIEW_MS = 10_000;

/** `payments/api`, which is deployed from a real Gitea. Argo CD is stood in for, and so is a reviewer who merges. */
export async function startGitOps(admin) {
  await useRenderers();
  const gitea = await startGitea();
  const file = 'clusters/prod/values.yaml';
  await commitTo(gitea.remote, { ...chartAt('chart'), [file]: STUCK_VALUES });
  await installApplications(admin);
  const app = application(
    { repoURL: gitea.url, path: 'chart', helm: { valueFiles: [`/${file}`] } },
    { name: 'payments' },
  );
  app.spec.destination.namespace = 'payments';
  const stopSync = await startSync(admin, gitea.remote, app);
  let isRunning = true;

  async function review() {
    while (await sleep(1000, isRunning)) {
      const [pull] = await gitea.pulls('open');
      if (pull && Date.now() - Date.parse(pull.created_at) > REVIEW_MS) await gitea.merge(pull.number);
    }
  }

  review().catch((error) => isRunning && console.error(error.message));
  return {
    config: { repositories: [{ url: gitea.url, host: 'gitea' }], checkEvery: '1s' },
    env: { WHY_PENDING_GIT_TOKEN: gitea.token },
    async stop() {
      isRunning = false;
      await stopSync();
      await gitea.stop();
    },
  };
}
