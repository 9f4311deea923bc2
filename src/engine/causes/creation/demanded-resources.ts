import { formatQuantity, parseAmount, tryParseQuantity } from '../../../model/quantity.js';
import type { PodTemplate, ResourceQuota } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import { say } from '../../../model/text.js';
import type { QuotaDemand } from '../../admission/quota.js';
import { readySibling } from '../../facts/template.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import { type ResourceSetting, setResources, settingWords } from './resource-edits.js';

type Blank = Omit<ResourceSetting, 'value'>;

/** Where nothing in the cluster hints at a size. */
const STARTING_VALUES: Record<Blank['field'], Record<string, string>> = {
  requests: { cpu: '100m', memory: '128Mi' },
  limits: { cpu: '500m', memory: '512Mi' },
};
const STEPS: Record<string, bigint> = { cpu: 10n, memory: 1n << 20n };

const nameOf = ({ field, resource }: Blank) => `${field}.${resource}`;

function valueIn(template: PodTemplate | undefined, { container, field, resource }: Blank): string | undefined {
  return template && containerIn(template.spec, container)?.resources?.[field]?.[resource];
}

/** An equal share of what the quotas have left, where that is less than the starting value. */
function startingValue(blank: Blank, quotas: readonly ResourceQuota[], shares: number): string {
  const { field, resource } = blank;
  const names = field === 'requests' ? [nameOf(blank), resource] : [nameOf(blank)];
  const step = STEPS[resource] ?? 1n;
  let amount = parseAmount(resource, STARTING_VALUES[field][resource] ?? 0);
  for (const { spec, status } of quotas) {
    for (const name of names.filter((name) => spec?.hard?.[name])) {
      const left = parseAmount(name, spec?.hard?.[name] ?? 0) - parseAmount(name, status?.used?.[name] ?? 0);
      const share = (left / BigInt(shares) / step) * step;
      if (share > 0n && share < amount) amount = share;
    }
  }
  return formatQuantity(resource, amount);
}

/** A request may not exceed its limit, so a limit that is being added rises to meet it. */
function consistent(settings: ResourceSetting[], pod: PodTemplate): ResourceSetting[] {
  return settings.map((setting) => {
    const { container, resource, field, value } = setting;
    const request =
      valueIn(pod, { container, resource, field: 'requests' }) ??
      settings.find((other) => other.container === container && nameOf(other) === `requests.${resource}`)?.value;
    const tooLow = field === 'limits' && request && parseAmount(resource, request) > parseAmount(resource, value);
    return tooLow ? { ...setting, value: request } : setting;
  });
}

function state(settings: ResourceSetting[]): Proposal {
  return { title: say`Set ${settingWords(settings)}`, fidelity: 'adds', changes: [setResources(settings)] };
}

function ask(suggested: ResourceSetting[], pod: PodTemplate): Proposal {
  const initial = [...new Map(suggested.map((setting) => [nameOf(setting), setting.value]))];
  return {
    ...advise(say`Choose the values that the quota demands`),
    question: {
      id: 'quota-resources',
      label: say`Resources for the containers that lack them`,
      initial: initial.map(([name, value]) => `${name}=${value}`).join(', '),
      answer(entry) {
        const entered = new Map(
          [...entry.matchAll(/([\w.]+)\s*[=:]\s*([^\s,]+)/g)].map(([, name, value]) => [name, value]),
        );
        const settings = suggested.map((setting) => ({ ...setting, value: entered.get(nameOf(setting)) ?? '' }));
        const bad = settings.find(({ value }) => (tryParseQuantity(value) ?? 0n) <= 0n);
        if (bad)
          return say`Give ${nameOf(bad)} a quantity above zero, as in ${`${nameOf(bad)}=${STARTING_VALUES[bad.field][bad.resource]}`}.`;
        const low = consistent(settings, pod).find(({ value }, index) => value !== settings[index]?.value);
        return low ? say`${nameOf(low)} must be at least the request, ${low.value}.` : state(settings);
      },
    },
  };
}

/** Values come from the ready pods, else from the pod's main container, else they are a stated guess. */
export async function addDemanded(
  context: CauseContext,
  demands: readonly QuotaDemand[],
  missing: number,
): Promise<Proposal[]> {
  const { pod } = context;
  const all = demands.flatMap(({ containers, field, resource }) =>
    containers.map((container) => ({ container, field, resource })),
  );
  const blanks = [...new Map(all.map((blank) => [`${blank.container}/${nameOf(blank)}`, blank])).values()];
  const sibling = await readySibling(context);
  const isInit = ({ container }: Blank) =>
    pod.spec.initContainers?.some(({ name, restartPolicy }) => name === container && !restartPolicy);
  const known = (blank: Blank) =>
    valueIn(sibling, blank) ??
    (isInit(blank) ? valueIn(pod, { ...blank, container: pod.spec.containers[0]?.name ?? '' }) : undefined);
  const quotas = demands.map(({ quota }) => quota);
  const shares = Math.max(missing, context.workload?.desired ?? 0) * pod.spec.containers.length;
  const settings = consistent(
    blanks.map((blank) => ({ ...blank, value: known(blank) ?? startingValue(blank, quotas, shares) })),
    pod,
  );
  const guessed = blanks.some((blank) => !known(blank));
  const guess = {
    assumption: say`It assumes that the containers can live with these values: they are a starting point, not measured use.`,
    warnings: [say`Too low a memory limit gets the container killed, and too low a CPU limit slows it.`],
  };
  return [{ ...state(settings), ...(guessed ? guess : {}) }, ask(settings, pod)];
}
