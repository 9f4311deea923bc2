import { z } from 'zod';
import { type Difference, valueAt } from '../../../model/difference.js';
import { found, type Lookup } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import { isInGit, type Origin, type ValuesLayer } from '../../../model/source.js';
import { kinded, plain, say } from '../../../model/text.js';
import { hiddenInSnapshot, isUnder, lenient, optionalText, type Recogniser, readWith } from '../../facts/management.js';
import { fluxOwner, locationIn, SourceRef, sourceRefOf, switchOf } from './sources.js';

const GROUP = 'helm.toolkit.fluxcd.io';

const HelmChart = z.object({
  spec: z.object({
    chart: z.string(),
    version: optionalText,
    sourceRef: SourceRef,
    valuesFiles: lenient(z.array(z.string())),
    ignoreMissingValuesFiles: lenient(z.boolean()),
  }),
});

const ValuesReference = z.object({
  kind: z.string(),
  name: z.string(),
  valuesKey: optionalText,
  targetPath: optionalText,
  optional: lenient(z.boolean()),
});

const HelmRelease = z.object({
  spec: z.object({
    suspend: lenient(z.boolean()),
    releaseName: optionalText,
    targetNamespace: optionalText,
    chart: lenient(HelmChart),
    chartRef: lenient(SourceRef),
    valuesFrom: lenient(z.array(ValuesReference)),
    postRenderers: z.unknown().optional(),
    driftDetection: lenient(
      z.object({
        mode: optionalText,
        ignore: lenient(
          z.array(z.object({ paths: z.array(z.string()), target: lenient(z.record(z.string(), z.string())) })),
        ),
      }),
    ),
  }),
  status: lenient(z.object({ history: lenient(z.array(z.object({ chartVersion: optionalText }))) })),
});
type HelmRelease = z.output<typeof HelmRelease>;

async function layersFrom(
  reference: z.output<typeof ValuesReference>,
  { metadata }: RawObject,
  lookup: Lookup,
): Promise<ValuesLayer[]> {
  const { kind, name, valuesKey = 'values.yaml', targetPath, optional } = reference;
  const ref = { apiVersion: 'v1', kind, namespace: metadata.namespace, name };
  const object = kind === 'ConfigMap' ? found(await lookup.get(ref)) : undefined;
  const path = ['data', valuesKey];
  if (!object || !valueAt(object, path)) {
    return optional && kind === 'ConfigMap' && !object
      ? []
      : [{ type: 'unreadable', what: kinded(ref), key: targetPath }];
  }
  const field = { object, path };
  return [targetPath ? { type: 'parameter', key: targetPath, field } : { type: 'inline', field }];
}

export async function declaredByHelmRelease(object: RawObject, lookup: Lookup): Promise<Origin | undefined> {
  const { spec, status } = (object.kind === 'HelmRelease' ? HelmRelease.safeParse(object).data : undefined) ?? {};
  if (!spec) return undefined;
  const { name, namespace } = object.metadata;
  const deployer = { kind: 'HelmRelease', name };
  const chartRef = spec.chartRef && sourceRefOf(spec.chartRef, object);
  const stored = chartRef?.kind === 'HelmChart' ? await readWith(HelmChart, chartRef, lookup) : undefined;
  const chart = (stored?.content ?? spec.chart)?.spec;
  const sourceRef = chart ? sourceRefOf(chart.sourceRef, stored?.object ?? object) : chartRef;
  // A range of versions stands for the one that is installed. Flux appends an OCI artifact's digest to it.
  const version = status?.history?.[0]?.chartVersion?.replace(/\+[0-9a-f]{12}$/, '') ?? chart?.version;
  const at = sourceRef && (await locationIn(sourceRef, chart?.chart ?? '', version, lookup));
  if (!at)
    return {
      sources: [],
      deployer,
      obstacle: say`The source of the chart of the Flux HelmRelease ${name} could not be read.`,
    };
  const files = (chart?.valuesFiles ?? []).map(
    (path): ValuesLayer =>
      isInGit(at)
        ? { type: 'file', file: { ...at, path }, optional: chart?.ignoreMissingValuesFiles }
        : { type: 'packaged', path },
  );
  const layersOf = async (hasTarget: boolean) => {
    const references = (spec.valuesFrom ?? []).filter(({ targetPath }) => Boolean(targetPath) === hasTarget);
    return (await Promise.all(references.map((reference) => layersFrom(reference, object, lookup)))).flat();
  };
  const inline: ValuesLayer = { type: 'inline', field: { object, path: ['spec', 'values'] } };
  const helm = {
    release: spec.releaseName ?? (spec.targetNamespace ? `${spec.targetNamespace}-${name}` : name),
    values: [...files, ...(await layersOf(false)), inline, ...(await layersOf(true))],
    postRenderers: spec.postRenderers,
  };
  return {
    sources: [{ at, namespace: spec.targetNamespace ?? namespace, helm }],
    deployer,
    obstacle: hiddenInSnapshot(object),
  };
}

function correctsDrift({ spec }: HelmRelease, object: RawObject, changes: readonly Difference[]): boolean {
  if (
    spec.suspend ||
    spec.driftDetection?.mode !== 'enabled' ||
    switchOf(object, `${GROUP}/driftDetection`) === 'disabled'
  )
    return false;
  const own: Record<string, string | undefined> = {
    kind: object.kind,
    name: object.metadata.name,
    namespace: object.metadata.namespace,
  };
  const ignored = (spec.driftDetection.ignore ?? [])
    .filter(({ target = {} }) =>
      Object.entries(target).every(([key, value]) => /^(group|version)$/.test(key) || own[key] === value),
    )
    .flatMap(({ paths }) => paths);
  return changes.length === 0 || !changes.every((change) => ignored.some((pointer) => isUnder(change, pointer)));
}

export const fluxHelmRelease: Recogniser = async (object, { lookup }) => {
  const ref = fluxOwner(object, GROUP, 'HelmRelease');
  if (!ref) return undefined;
  const stored = await readWith(HelmRelease, ref, lookup);
  const origin = (stored && (await declaredByHelmRelease(stored.object, lookup))) ?? { sources: [], deployer: ref };
  const subject = say`The Flux HelmRelease ${ref.name}`;
  return {
    tool: 'flux',
    origin: stored?.content.spec.suspend
      ? { ...origin, caveat: say`${subject} is suspended, so a change in Git waits until it is resumed.` }
      : origin,
    deployer: stored?.object,
    place: plain('in its values'),
    effectOn(changes) {
      const selfHeals = !stored || correctsDrift(stored.content, object, changes);
      return {
        selfHeals,
        effect: say`${subject} will revert a patch ${plain(selfHeals ? 'as drift, or ' : '')}at its next upgrade.`,
      };
    },
  };
};
