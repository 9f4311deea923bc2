import type { Difference } from '../../../model/difference.js';
import { labelOf } from '../../../model/labels.js';
import { found, type Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import { groupOf } from '../../../model/reference.js';
import { isInGit, type Origin, withoutCredentials } from '../../../model/source.js';
import { plain, say } from '../../../model/text.js';
import { isAppliedBy, isUnder, type Management, type Recogniser, readWith } from '../../facts/management.js';
import { Application, originOfApplication } from './application.js';

/** Where Argo CD is usually installed. */
const ARGO_NAMESPACES = ['argocd', 'argo-cd', 'openshift-gitops'];
const APPLICATION = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' };
const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?)$/;

interface Stored {
  readonly object: RawObject;
  readonly content: Application;
}

/** An operator may copy the annotation to what it makes, so it counts only on the object that it names. */
function trackedBy({ kind, metadata }: RawObject): string | undefined {
  const [instance, type, key] = labelOf(metadata.annotations, 'argocd.argoproj.io/tracking-id')?.split(':') ?? [];
  const isCopy =
    key !== undefined && !(type?.endsWith(`/${kind}`) && `${key}:`.includes(`/${metadata.name.split(':')[0]}:`));
  return (isCopy ? undefined : instance) ?? labelOf(metadata.labels, 'argocd.argoproj.io/instance');
}

async function applicationsNamed(instance: string, lookup: Lookup, looksEverywhere: boolean): Promise<Stored[]> {
  const [name = instance, ownNamespace] = instance.split('_').reverse();
  const readIn = async (namespaces: (string | undefined)[]) => {
    const reads = namespaces.map((namespace) => readWith(Application, { ...APPLICATION, namespace, name }, lookup));
    return (await Promise.all(reads)).filter((read) => read !== undefined);
  };
  const usual = await readIn(ownNamespace ? [ownNamespace] : ARGO_NAMESPACES);
  if (usual.length > 0 || ownNamespace || !looksEverywhere) return usual;
  const all = found(await lookup.list({ ...APPLICATION, metadataOnly: true })) ?? [];
  return readIn(all.filter(({ metadata }) => metadata.name === name).map(({ metadata }) => metadata.namespace));
}

const destinationOf = ({ content }: Stored) => content.spec.destination?.name ?? content.spec.destination?.server;

/** Its status lists what it deploys. Before there is one, the namespace has to do. */
function mayDeploy({ content }: Stored, { kind, metadata }: RawObject): boolean {
  const { resources } = content.status ?? {};
  if (resources)
    return resources.some(
      (each) =>
        each.kind === kind &&
        each.name === metadata.name &&
        (!metadata.namespace || each.namespace === metadata.namespace),
    );
  return !metadata.namespace || (content.spec.destination?.namespace ?? metadata.namespace) === metadata.namespace;
}

/** Only a jq expression that is a plain path is understood. Any other is taken to ignore nothing. */
function pointerOf(expression: string): string[] {
  if (!/^(\.\w+|\[\d*\]\??)+$/.test(expression)) return [];
  return [
    expression
      .replace(/\[\]\??/g, '.*')
      .replace(/\[(\d+)\]\??/g, '.$1')
      .replaceAll('.', '/'),
  ];
}

function isIgnored(change: Difference, object: RawObject, { spec }: Application): boolean {
  const fits = (wanted: string | undefined, actual: string | undefined) =>
    !wanted || wanted === '*' || wanted === actual;
  return (spec.ignoreDifferences ?? [])
    .filter(
      ({ group = '', kind }) => (group === '*' || group === groupOf(object.apiVersion)) && fits(kind, object.kind),
    )
    .filter(({ name, namespace }) => fits(name, object.metadata.name) && fits(namespace, object.metadata.namespace))
    .flatMap(({ jsonPointers = [], jqPathExpressions = [] }) => [
      ...jsonPointers,
      ...jqPathExpressions.flatMap(pointerOf),
    ])
    .some((pointer) => isUnder(change, pointer));
}

/** An empty list in Git is not stored, and yet it is put back. Only the last applied manifest shows it. */
function isSetEmpty({ metadata }: RawObject, path: Difference['path']): boolean {
  const applied = labelOf(metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration') ?? '';
  return ['[]', 'null'].some((empty) => applied.includes(`${JSON.stringify(path.at(-1))}:${empty}`));
}

function managedBy({ object: application, content }: Stored, object: RawObject): Management {
  const { automated, syncOptions = [] } = content.spec.syncPolicy ?? {};
  const options = [
    ...syncOptions,
    ...(labelOf(object.metadata.annotations, 'argocd.argoproj.io/sync-options')?.split(',') ?? []),
  ];
  const has = (option: string) => options.some((each) => each.trim() === `${option}=true`);
  const isPaused = labelOf(application.metadata.annotations, 'argocd.argoproj.io/skip-reconcile') === 'true';
  const subject = say`The Argo CD application ${application.metadata.name}`;
  // Its three-way diff passes over a field that Git never set, unless server-side apply takes the map around it as one value.
  const isAddition = ({ path, before }: Difference) =>
    before === undefined &&
    !isSetEmpty(object, path) &&
    !(has('ServerSideApply') && path.slice(0, -1).some((key) => key === 'nodeSelector' || key === 'affinity'));
  return {
    tool: 'argocd',
    origin: originOfApplication(application, content),
    deployer: application,
    effectOn(changes) {
      const all = (test: (change: Difference) => boolean) => changes.length > 0 && changes.every(test);
      const isUnseen = all((change) => isAddition(change) || isIgnored(change, object, content));
      if (all(isAddition) && !has('Replace')) {
        return {
          selfHeals: false,
          effect: say`${subject} does not revert a field that Git never set, but it is lost when the object is made again.`,
        };
      }
      if (isUnseen && has('RespectIgnoreDifferences')) {
        return {
          selfHeals: false,
          effect: say`${subject} ignores this field, so a patch stays until the object is made again.`,
        };
      }
      const selfHeals = automated?.selfHeal === true && automated.enabled !== false && !isPaused && !isUnseen;
      return {
        selfHeals,
        effect: say`${subject} will revert a patch ${plain(selfHeals ? 'at once' : 'at its next sync')}.`,
      };
    },
  };
}

/** The Application is on a hub, or cannot be read. `namesake` deploys to a cluster that may be this one under another name. */
function managedFromElsewhere(instance: string | undefined, namesake: Stored | undefined): Management {
  const name = instance?.split('_').at(-1);
  const subject = name ? say`The Argo CD application ${name}` : plain('Argo CD');
  const source =
    namesake &&
    originOfApplication(namesake.object, namesake.content)
      .sources.map(({ at }) => at)
      .find(isInGit);
  return {
    tool: 'argocd',
    origin: { sources: [], deployer: { kind: 'Application', name: name ?? '' } },
    place:
      namesake && source?.repository
        ? say`in its source: ${withoutCredentials(source.repository)} at ${source.path}, if this cluster is ${destinationOf(namesake) ?? ''} and not another destination`
        : plain('in its source'),
    effectOn: () => ({
      selfHeals: true,
      effect: say`${subject} will revert a patch at its next sync, or at once if it self-heals.`,
    }),
  };
}

export const argoApplication: Recogniser = async (object, { lookup, hub, destinations = [] }) => {
  const tracked = trackedBy(object);
  const isCertain = tracked !== undefined || isAppliedBy(object, /^argocd-(application-)?controller$/) !== undefined;
  // Ordinary charts set this label too, so alone it counts only if such an Application deploys the object.
  const instance = tracked ?? labelOf(object.metadata.labels, 'app.kubernetes.io/instance');
  if (!instance) return isCertain ? managedFromElsewhere(undefined, undefined) : undefined;
  const isNamed = (stored: Stored) => destinations.includes(destinationOf(stored) ?? '');
  const local = await applicationsNamed(instance, lookup, isCertain);
  const candidates = [
    ...local.filter((stored) => OWN_CLUSTER.test(destinationOf(stored) ?? 'in-cluster') || isNamed(stored)),
    ...(hub ? (await applicationsNamed(instance, hub, isCertain)).filter(isNamed) : []),
  ];
  const own = candidates.find((stored) => tracked !== undefined || mayDeploy(stored, object));
  if (own) return managedBy(own, object);
  return isCertain
    ? managedFromElsewhere(
        instance,
        local.find((stored) => mayDeploy(stored, object)),
      )
    : undefined;
};

export async function declaredByApplication(object: RawObject): Promise<Origin | undefined> {
  const application = object.kind === 'Application' ? Application.safeParse(object).data : undefined;
  return application && originOfApplication(object, application);
}
