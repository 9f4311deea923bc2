import type { RemediationConfig } from '../../config/schema/remediation.js';
import { type Fix, MANAGER_NAMES, type Target } from '../../engine/index.js';
import { usualPlural } from '../../model/api-resource.js';
import type { ObjectRef } from '../../model/reference.js';
import { groupOf } from '../../model/reference.js';
import { list, render, say } from '../../model/text.js';
import { isCustomTarget, offLimitsIn } from './fields.js';

/** An entry is `key`, `key=value`, `key:Effect` or `key=value:Effect`; what it leaves out matches anything. */
function isListed(taint: string, entries: readonly string[]): boolean {
  const partsOf = (text: string) => /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/.exec(text)?.slice(1) ?? [text];
  const parts = partsOf(taint);
  return entries.some((entry) =>
    partsOf(entry).every((part, index) => part === undefined || part === (parts[index] ?? '')),
  );
}

/** The config has plurals, as RBAC does, and a step has a kind. Where they are mismatched, the API server refuses. */
function isEnabled({ apiVersion, kind }: ObjectRef, resources: readonly string[]): boolean {
  const plurals = [usualPlural(kind), kind.toLowerCase(), `${kind.toLowerCase()}s`];
  return plurals.some((plural) => resources.includes(`${plural}.${groupOf(apiVersion)}`));
}

/** What keeps a fix from being applied by a click, as a clause; undefined when nothing does. */
export function whyNotClickable(fix: Fix, config: RemediationConfig): string | undefined {
  const { enabled, platform, tolerableTaints, underSelfHealing } = config;
  if (!enabled) return 'applying fixes is switched off';
  if (fix.steps.length > 0 && fix.proof === 'unproven') return 'this fix has not been shown to work';
  const offLimits = fix.steps.map(offLimitsIn).find(Boolean);
  if (offLimits) return render(say`${offLimits} is beyond what a click may change, so use the command`);
  const custom = fix.steps.find(({ target }) => isCustomTarget(target) && !isEnabled(target, config.customResources));
  if (custom) {
    const { kind, apiVersion } = custom.target;
    return render(say`${'remediation.customResources'} does not list ${`${usualPlural(kind)}.${groupOf(apiVersion)}`}`);
  }
  const disabled = fix.platform.filter((kind) => !platform.includes(kind));
  if (disabled.length > 0) {
    return render(say`this reaches beyond the workload, and ${'remediation.platform'} does not list ${list(disabled)}`);
  }
  const unlisted = fix.tolerates.filter((taint) => tolerableTaints && !isListed(taint, tolerableTaints));
  if (unlisted.length > 0) return render(say`${'remediation.tolerableTaints'} does not list ${list(unlisted)}`);
  if (fix.managedBy?.selfHeals && !underSelfHealing) {
    return `${MANAGER_NAMES[fix.managedBy.tool]} would revert it, so make the change at its source`;
  }
  return undefined;
}

/** The fields beyond a click that a question may ask for, by the start of the question's id. */
const ASKED_FIELDS = new Map([
  ['image', 'image'],
  ['user', 'securityContext.runAsUser'],
]);

/** Why no answer to a question could get a button, as a clause, so that this is known before the form is filled in. */
export function whyAnswerIsByHand(
  question: string,
  subject: Target,
  { platform }: RemediationConfig,
): string | undefined {
  const [topic = ''] = question.split('/');
  const field = ASKED_FIELDS.get(topic);
  if (field) return `\`${field}\` is beyond what a click may change`;
  if (topic === 'limit')
    return platform.includes('nodePools') ? undefined : '`remediation.platform` does not list `nodePools`';
  return subject.kind === 'Job' && topic !== 'class' ? "a Job's template cannot be changed" : undefined;
}
