import { containersOf } from '../../../model/raw.js';
import type { Workload } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import { type AddOn, hasWords, readAddOns, runs, SERVICE_KINDS, withOthersIfFew, workloadsLike } from './add-on.js';

export interface CsiWorkloads {
  /** The DaemonSets that register the driver with each kubelet. */
  readonly nodePlugins: AddOn[];
  /** The Deployments and StatefulSets that provision and attach its volumes. */
  readonly controllers: AddOn[];
  /** False when some workload could not be read, so that finding none proves nothing. */
  readonly complete: boolean;
}

const STORAGE_PROGRAM = /csi|registrar|provisioner/;
const SIDECAR = /registrar|livenessprobe|csi-(provisioner|attacher|resizer|snapshotter)|busybox/;
const COMMON_WORDS = new Set([
  'csi',
  'com',
  'io',
  'org',
  'net',
  'dev',
  'k8s',
  'sigs',
  'storage',
  'driver',
  'kubernetes',
]);

/** The telling part of a driver's name: `ebs` in `ebs.csi.aws.com`, `local-path` in `rancher.io/local-path`. */
function keywordOf(driver: string): string {
  const words = driver.includes('/') ? driver.split('/').slice(-1) : driver.split('.');
  return words.find((word) => !COMMON_WORDS.has(word)) ?? driver;
}

function settingsOf({ template: { spec } }: AddOn): string[] {
  return [
    ...containersOf(spec).flatMap(({ command = [], args = [], env = [] }) => [
      ...command,
      ...args,
      ...env.map(({ value }) => value ?? ''),
    ]),
    ...(spec.volumes ?? []).map(({ hostPath }) => hostPath?.path ?? ''),
  ];
}

function mentions(addOn: AddOn, driver: string): boolean {
  const pattern = new RegExp(`(^|[/=\\s])${driver.replace(/[^\w-]/g, '\\$&')}($|[/\\s]|-reg\\.sock)`);
  return settingsOf(addOn).some((setting) => pattern.test(setting));
}

/** A workload that names another driver is not this one's, however alike their names are. */
function namesAnotherDriver(addOn: AddOn, others: readonly string[]): boolean {
  const registers = settingsOf(addOn).some((setting) => /\/plugins\/[\w-]+\.[\w-]+\.[\w.-]+\//.test(setting));
  return registers || others.some((other) => mentions(addOn, other));
}

/** Finds the workloads behind a CSI driver, or behind an external provisioner of that name. */
export async function findCsiWorkloads(
  { snapshot, lookup }: Pick<CauseContext, 'snapshot' | 'lookup'>,
  driver: string,
): Promise<CsiWorkloads> {
  const keyword = keywordOf(driver);
  const resembles = (workload: Workload) =>
    [workload.name, ...workload.programs].some((text) => hasWords(text, keyword));
  const likely = workloadsLike(snapshot, STORAGE_PROGRAM);
  const otherDaemons = snapshot.tables.workloads.by('kind', 'DaemonSet').filter(resembles);
  const candidates = [...new Set([...likely.filter(resembles), ...otherDaemons, ...likely])];
  const { addOns, complete } = await readAddOns(lookup, withOthersIfFew(snapshot, candidates, 'DaemonSet'));
  const others = snapshot.tables.csiDrivers.all().map(({ metadata }) => metadata.name);
  const select = (among: AddOn[], related: (workload: Workload) => boolean) => {
    const certain = among.filter((addOn) => mentions(addOn, driver));
    if (certain.length > 0) return certain;
    return among.filter((addOn) => related(addOn.workload) && !namesAnotherDriver(addOn, others));
  };

  const nodePlugins = select(
    addOns.filter(({ workload }) => workload.kind === 'DaemonSet'),
    (workload) => resembles(workload) && likely.includes(workload),
  );
  const driverImages = nodePlugins
    .flatMap(({ template }) => template.spec.containers.map(({ image }) => image ?? ''))
    .filter((image) => !SIDECAR.test(image));
  const controllers = select(
    addOns.filter(({ workload }) => workload.kind !== 'DaemonSet'),
    (workload) =>
      resembles(workload) ||
      (runs(workload, /provisioner/) && workload.programs.some((program) => driverImages.includes(program))),
  );
  return { nodePlugins, controllers, complete: complete && !SERVICE_KINDS.some((kind) => snapshot.lacks(kind)) };
}
