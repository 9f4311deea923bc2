import { stringify } from 'yaml';
import { minutesAgo, object, waiting } from '../../support/objects.js';

/** The ConfigMap, and the `podSpec` options that mount it at /config for a container started with `command`. */
export function configured(id, content, image, command) {
  const text = typeof content === 'string' ? content : stringify(content);
  return {
    configMap: object('v1', 'ConfigMap', id, { data: { 'config.yaml': text } }),
    shape: {
      image,
      container: { command, volumeMounts: [{ name: 'config', mountPath: '/config' }] },
      volumes: [{ name: 'config', configMap: { name: id.split('/')[1] } }],
    },
  };
}

/** `pod` options for one that crash-loops on a node. */
export function crashing(on, exit = { exitCode: 1, reason: 'Error' }) {
  const status = waiting('CrashLoopBackOff', undefined, {
    phase: 'Running',
    restartCount: 9,
    lastState: { terminated: exit },
  });
  return { on, status };
}

/** `pod` options for one that no scheduler has looked at. */
export const UNSEEN = { status: { conditions: [] } };
export const JUST_CREATED = { metadata: { creationTimestamp: minutesAgo(0.1) } };

export const conditions = (states) =>
  Object.entries(states).map(([type, state]) => ({ type, ...(typeof state === 'string' ? { status: state } : state) }));

export function requiredAffinity(...terms) {
  const nodeSelectorTerms = terms.map((matchExpressions) => ({ matchExpressions }));
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

export const oneOf = (key, ...values) => ({ key, operator: 'In', values });

export const targetsOf = (fix) => fix.steps.map(({ target }) => `${target.kind}/${target.name}`);

/** What a click could change: the targets of every fix. */
export const touchedBy = (diagnosis) => diagnosis.fixes.flatMap(targetsOf);
