import type { Settings } from '../config/load.js';
import { type CheckResult, ok, warn } from './check-result.js';

/** The settings have parsed; these are the features that they leave off. */
export function checkConfig({ env, config: { alerts, remediation } }: Settings): CheckResult[] {
  const file = env.WHY_PENDING_CONFIG;
  const where = file ?? 'a YAML file, and name that file in WHY_PENDING_CONFIG';
  const results = [ok(file ? `${file} is valid.` : 'There is no config file, so the defaults apply.')];
  if (!alerts.channel) {
    const effect = alerts.routes.some(({ channel }) => channel) ? 'Only routed workloads alert' : 'No alerts are sent';
    results.push(warn(`${effect}: there is no default channel.`, `Set alerts.channel in ${where}.`));
  }
  if (remediation.enabled && remediation.operators.length === 0) {
    results.push(warn('No one may apply a fix.', `List people under remediation.operators in ${where}.`));
  }
  return results;
}
