import type { Settings } from '../config/load.js';
import { type Finding, ok, warn } from './finding.js';

/** The settings have parsed; these are the features that they leave off. */
export function checkConfig({ env, config: { alerts, remediation } }: Settings): Finding[] {
  const file = env.WHY_PENDING_CONFIG;
  const where = file ?? 'a YAML file, and name that file in WHY_PENDING_CONFIG';
  const findings = [ok(file ? `${file} is valid.` : 'There is no config file, so the defaults apply.')];
  if (!alerts.channel) {
    const unheard = alerts.routes.some(({ channel }) => channel) ? 'Only routed workloads alert' : 'No alerts are sent';
    findings.push(warn(`${unheard}: there is no default channel.`, `Set alerts.channel in ${where}.`));
  }
  if (remediation.enabled && remediation.operators.length === 0) {
    findings.push(warn('No one may apply a fix.', `List people under remediation.operators in ${where}.`));
  }
  return findings;
}
