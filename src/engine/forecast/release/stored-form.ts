import { differences, fieldOf, isRecord, type Path } from '../../../model/difference.js';
import { tryParseQuantity } from '../../../model/quantity.js';

/** What the API server fills in, or leaves out as empty, by the field's name. */
const DEFAULTS: Readonly<Record<string, string>> = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  protocol: 'TCP',
  dnsPolicy: 'ClusterFirst',
  schedulerName: 'default-scheduler',
  terminationGracePeriodSeconds: '30',
  initialDelaySeconds: '0',
  timeoutSeconds: '1',
  periodSeconds: '10',
  successThreshold: '1',
  failureThreshold: '3',
  scheme: 'HTTP',
  defaultMode: '420',
  apiVersion: 'v1',
  divisor: '0',
  expirationSeconds: '3600',
  volumeMode: 'Filesystem',
  hostPort: '0',
  ...Object.fromEntries(
    ['hostNetwork', 'hostPID', 'hostIPC', 'readOnly', 'stdin', 'stdinOnce', 'tty'].map((name) => [name, 'false']),
  ),
};
const FREE_FORM = /^(labels|annotations|matchLabels|nodeSelector|volumeAttributes)$/;
/** How `why-pending snapshot` hides a value. */
const HIDDEN = /\bhidden-\d+\b/;

function pullPolicyOf(image: unknown): string {
  return /:(?!latest$)[^/:]+$|@/.test(String(image)) ? 'IfNotPresent' : 'Always';
}

function defaultOf(field: string, holder: Record<string, unknown>, parent: string): unknown {
  if (field === 'imagePullPolicy') return pullPolicyOf(holder.image);
  if (field === 'restartPolicy') return parent === 'spec' ? 'Always' : undefined;
  if (field === 'path') return parent === 'httpGet' ? '/' : undefined;
  return fieldOf(DEFAULTS, field);
}

function scalarForm(value: unknown, field: string, parent: string): string {
  const text = String(value);
  if (/^(requests|limits|overhead)$/.test(parent) || /^(sizeLimit|divisor)$/.test(field))
    return String(tryParseQuantity(text) ?? text);
  return /^(defaultM|m)ode$/.test(field) && /^0o?[0-7]+$/.test(text)
    ? String(Number.parseInt(text.replace('o', ''), 8))
    : text;
}

/** One form for all the spellings that the API server stores alike. Undefined for what amounts to nothing. */
export function storedForm(value: unknown, field = '', parent = ''): unknown {
  if (Array.isArray(value))
    return value.length > 0 ? value.map((item) => storedForm(item, field, parent) ?? '') : undefined;
  if (!isRecord(value)) return value === undefined || value === null ? undefined : scalarForm(value, field, parent);
  const { serviceAccount, creationTimestamp: _, ...rest } = value;
  const fields = FREE_FORM.test(field) ? value : { serviceAccountName: serviceAccount, ...rest };
  const kept = Object.entries(fields)
    .map(([name, item]) => [name, storedForm(item, name, field)] as const)
    .filter(([name, item]) => FREE_FORM.test(field) || (item && item !== defaultOf(name, value, field)));
  // An empty selector matches everything, and an absent one nothing.
  return kept.length > 0 || /^(label|namespace)Selector$/.test(field) ? Object.fromEntries(kept) : undefined;
}

/** Where the API server would see a difference; `hidden` says that some values could not be compared. */
export function storedDifferences(before: unknown, after: unknown): { paths: Path[]; hidden: boolean } {
  const all = differences(storedForm(before), storedForm(after));
  const isHidden = ({ before: old, after: next }: (typeof all)[number]) =>
    typeof old === 'string' && next !== undefined && HIDDEN.test(old);
  return { paths: all.filter((each) => !isHidden(each)).map(({ path }) => path), hidden: all.some(isHidden) };
}
