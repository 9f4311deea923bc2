import { found } from '../../../model/lookup.js';
import { isActive, type Pod } from '../../../model/pod.js';
import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import type { Container, PodSpec, PodTemplate, RawPod } from '../../../model/raw.js';
import { type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import { kinded, say } from '../../../model/text.js';
import type { Workload } from '../../../model/workload.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import { schedulerNameOf } from '../scheduling.js';
import { hasWords, readAddOns, runs, SERVICE_KINDS, withOthersIfFew, workloadsLike } from './add-on.js';
import { mountedFiles, parseConfig, pickFile } from './config-file.js';
import { envValue, flagValue, flagValues } from './flags.js';
import { SchedulerConfig } from './scheduler-config.js';

/** Something in the cluster that runs a scheduler: a workload, or a static or bare pod. */
export interface Scheduler {
  readonly ref: ObjectRef & { readonly namespace: string };
  readonly workload: Workload | undefined;
  readonly template: PodTemplate;
  readonly container: Container;
  readonly pods: readonly Pod[];
  /** It is kube-scheduler itself, whose needs and defaults are known. */
  readonly stock: boolean;
  readonly config: (SchedulerConfig & { readonly source: ObjectRef }) | undefined;
  /** It has a config file that could not be read, so it may serve names that are not listed. */
  readonly opaque: boolean;
  /** The names that its config, flags or image say it serves. */
  readonly names: readonly string[];
}

/** Where distributions keep the default scheduler's pods and its Lease. */
export const SCHEDULER_NAMESPACES = ['kube-system', 'openshift-kube-scheduler'];

const SCHEDULER_LIKE = /(?<!de)schedul|volcano|yunikorn/;
const STOCK = /(^|\/)kube-scheduler(-\w+)?($|[:@])/;
const BUILT_IN_NAMES: [RegExp, string][] = [
  [/vc-scheduler|volcano.*scheduler/, 'volcano'],
  [/yunikorn.*scheduler/, 'yunikorn'],
  [/kai-scheduler\/scheduler/, 'kai-scheduler'],
];

const programsOf = ({ image = '', command = [] }: Container) => [image, command[0] ?? ''];
// OpenShift's images have no telling name, and its pods start through a shell.
const isStock = (container: Container) =>
  programsOf(container).some((program) => STOCK.test(program)) ||
  (container.name === 'kube-scheduler' && /\/(ba)?sh$/.test(container.command?.[0] ?? ''));

function mainContainer({ containers }: PodSpec): Container | undefined {
  const isLikely = (container: Container) => SCHEDULER_LIKE.test([container.name, ...programsOf(container)].join(' '));
  return containers.find(isStock) ?? containers.find(isLikely) ?? containers[0];
}

function namesOf(container: Container, config: SchedulerConfig | undefined): string[] {
  if (config?.profiles.length) return config.profiles.map(({ schedulerName }) => schedulerName);
  const given = [
    config?.schedulerName,
    ...flagValues(container, 'scheduler-name'),
    envValue(container, 'SCHEDULER_NAME'),
  ];
  const names = given.flatMap((value) => value?.split(',') ?? []);
  if (names.length > 0) return names;
  if (config) return [DEFAULT_SCHEDULER];
  return BUILT_IN_NAMES.filter(([pattern]) => pattern.test(programsOf(container).join(' '))).map(([, name]) => name);
}

async function describe(
  { lookup, notChecked }: CauseContext,
  host: Pick<Scheduler, 'ref' | 'workload' | 'template' | 'pods'>,
): Promise<Scheduler[]> {
  const container = mainContainer(host.template.spec);
  if (!container) return [];
  const stock = isStock(container);
  const path = flagValue(container, 'config');
  const kind = 'KubeSchedulerConfiguration';
  const files =
    path || stock ? await mountedFiles(lookup, host.ref.namespace, host.template.spec, container) : undefined;
  const picked = files && pickFile(files, path, kind);
  const file = stock || picked?.text.includes(kind) ? picked : undefined;
  const parsed = file && parseConfig(file.text, SchedulerConfig);
  if (file && !parsed) notChecked(say`The scheduler config in ${kinded(file.configMap)} could not be parsed.`);
  const config = file && parsed && { ...parsed, source: file.configMap };
  const opaque = stock && path !== undefined && !config;
  return [{ ...host, container, stock, config, opaque, names: namesOf(container, config) }];
}

/** Whether a workload is called as one would call the scheduler of that name. */
export function isNamedFor(workloadName: string, schedulerName: string): boolean {
  const stem = (name: string) => name.replace(/-?scheduler$/, '');
  if (stem(workloadName) === stem(schedulerName)) return true;
  const [shorter = '', longer = ''] = [workloadName, schedulerName].sort((a, b) => a.length - b.length);
  return stem(shorter) !== '' && workloadName.includes('scheduler') && hasWords(longer, shorter);
}

async function staticSchedulers(context: CauseContext): Promise<Scheduler[]> {
  const { snapshot, lookup } = context;
  const pods = SCHEDULER_NAMESPACES.flatMap((namespace) => snapshot.podsIn(namespace)).filter(
    (pod) =>
      (!pod.owner || pod.owner.kind === 'Node') &&
      isActive(pod) &&
      SCHEDULER_LIKE.test(pod.name) &&
      !pod.name.includes('-guard-'),
  );
  const described = pods.map(async (pod) => {
    const template = found(await lookup.get<RawPod>(podRef(pod)));
    const ref = { ...podRef(pod), namespace: pod.namespace };
    return template ? describe(context, { ref, workload: undefined, template, pods: [pod] }) : [];
  });
  return (await Promise.all(described)).flat();
}

function candidatesFor({ snapshot }: CauseContext, name: string): Workload[] {
  const likely = workloadsLike(snapshot, SCHEDULER_LIKE);
  if (name === DEFAULT_SCHEDULER) return likely.filter((workload) => runs(workload, STOCK));
  const sameName = snapshot.tables.workloads.by('kind', 'Deployment').filter((workload) => workload.name === name);
  const promise = (workload: Workload) => 2 * Number(isNamedFor(workload.name, name)) + Number(runs(workload, STOCK));
  return [...new Set([...sameName, ...likely])].sort((a, b) => promise(b) - promise(a));
}

function serves(scheduler: Scheduler, name: string): boolean {
  // A second scheduler that forgot to name its profile is not the cluster's own.
  if (name === DEFAULT_SCHEDULER) return scheduler.stock && /^(openshift-)?kube-scheduler/.test(scheduler.ref.name);
  if (scheduler.names.length > 0) return scheduler.names.includes(name);
  const { ref, workload, pods } = scheduler;
  return isNamedFor(workload ? ref.name : ref.name.replace(`-${pods[0]?.nodeName}`, ''), name);
}

async function hostedBy(context: CauseContext, candidates: readonly Workload[]) {
  const { snapshot, lookup } = context;
  const { addOns, complete } = await readAddOns(lookup, candidates);
  const described = addOns.map(({ workload, template }) => {
    const ref = { ...refOf(workload), namespace: workload.namespace };
    return describe(context, { ref, workload, template, pods: snapshot.podsOf(workload).filter(isActive) });
  });
  return { hosted: (await Promise.all(described)).flat(), complete };
}

/** There is no registry of schedulers, so they are recognised by what they run. */
export const findSchedulers = memoize(async (context: CauseContext) => {
  const { snapshot, pod, workload } = context;
  const name = schedulerNameOf(pod);
  const likely = candidatesFor(context, name);
  const [{ hosted, complete }, statics] = await Promise.all([hostedBy(context, likely), staticSchedulers(context)]);
  const all = [...hosted, ...statics];
  if (name !== DEFAULT_SCHEDULER && !all.some((scheduler) => serves(scheduler, name))) {
    const others = withOthersIfFew(snapshot, likely, 'Deployment').filter(
      (other) => !likely.includes(other) && other !== workload,
    );
    const declaresItself = ({ config, container }: Scheduler) => config || flagValue(container, 'scheduler-name');
    all.push(...(await hostedBy(context, others)).hosted.filter(declaresItself));
  }
  const matching = all.filter((scheduler) => serves(scheduler, name));
  const declared = matching.filter(({ names }) => names.length > 0);
  return {
    all,
    serving: declared.length > 0 ? declared : matching,
    complete: complete && !SERVICE_KINDS.some((kind) => snapshot.lacks(kind)),
  };
});
