import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { folderWith } from '../../gitops/repository.js';
import { binary } from '../binaries.js';
import { object } from '../objects.js';
import { git } from './clone.js';

const APPLICATIONS = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'applications.argoproj.io', {
  spec: {
    group: 'argoproj.io',
    scope: 'Namespaced',
    names: { kind: 'Application', plural: 'applications' },
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

export async function installApplications(admin) {
  const isEstablished = ({ status }) =>
    status?.conditions?.some(({ type, status }) => type === 'Established' && status === 'True');
  await admin.waitFor(await admin.apply(APPLICATIONS), isEstablished);
}

/** Stands in for Argo CD: whenever `main` moves, renders an Application's chart and applies it. Gives a way to stop. */
export async function startSync(admin, remote, application) {
  const { metadata, spec } = application;
  const { namespace } = spec.destination;
  const folder = folderWith({});
  await git(folder, 'init', '-q');
  await admin.apply(application);
  let synced;

  async function sync() {
    const head = await git(folder, 'ls-remote', remote, 'main');
    if (head === synced) return;
    await git(folder, 'fetch', '-q', remote, 'main');
    await git(folder, 'checkout', '-qf', 'FETCH_HEAD');
    const values = spec.source.helm.valueFiles.map((file) => `--values=.${file}`);
    const { stdout } = await promisify(execFile)(
      await binary('helm'),
      ['template', metadata.name, spec.source.path, ...values],
      { cwd: folder },
    );
    for (const rendered of parseAllDocuments(stdout).map((document) => document.toJS())) {
      const id = `${metadata.name}:apps/${rendered.kind}:${namespace}/${rendered.metadata.name}`;
      await admin.apply({
        ...rendered,
        metadata: { ...rendered.metadata, namespace, annotations: { 'argocd.argoproj.io/tracking-id': id } },
      });
    }
    synced = head;
  }

  await sync();
  let isRunning = true;
  const loop = (async () => {
    while (await sleep(1000, isRunning)) await sync().catch((error) => isRunning && console.error(error.message));
  })();
  return () => {
    isRunning = false;
    return loop;
  };
}
