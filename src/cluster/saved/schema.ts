import { z } from 'zod';
import { tryParseQuantity } from '../../model/quantity.js';
import { groupOf } from '../../model/reference.js';
import type { ObjectType } from '../objects.js';

/*
 * The fields that the engine reads, as far as a wrong type would mislead it. The rest passes unchecked. Nulls have been
 * removed before, as the API server removes them.
 */

const object = <Shape extends z.ZodRawShape>(shape: Shape) => z.looseObject(shape).partial();
const required = z.looseObject;
const list = z.array;
const text = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], 'expected text');
const texts = list(text);
const labels = z.record(z.string(), text);
const integer = z.int('expected a whole number');
const flag = z.boolean();
const time = z.string().refine((value) => !Number.isNaN(Date.parse(value)), 'expected a time');
const quantity = text.refine(
  (value) => tryParseQuantity(value) !== undefined,
  'expected a quantity, such as 500m or 2Gi',
);
const quantities = z.record(z.string(), quantity);
const resources = object({ requests: quantities, limits: quantities });
const effect = z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']);
const conditions = list(
  required({ type: text, status: text.transform((word) => word.replace(/^[tf]/, (first) => first.toUpperCase())) }),
);

const operator = z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
const requirements = list(required({ key: text, operator, values: texts.optional() }));
const selector = object({ matchLabels: labels, matchExpressions: requirements });
const nodeSelector = required({
  nodeSelectorTerms: list(object({ matchExpressions: requirements, matchFields: requirements })),
});
const podTerms = object({
  requiredDuringSchedulingIgnoredDuringExecution: list(
    object({ labelSelector: selector, namespaceSelector: selector, namespaces: texts, matchLabelKeys: texts }).extend({
      topologyKey: text,
    }),
  ),
});

const container = object({
  image: text,
  command: texts,
  args: texts,
  env: list(required({ name: text, value: text.optional() })),
  envFrom: list(object({})),
  ports: list(object({ containerPort: integer, hostPort: integer })),
  volumeMounts: list(required({ name: text, mountPath: text })),
  resources,
}).extend({ name: text });

const podSpec = object({
  initContainers: list(container),
  nodeName: text,
  nodeSelector: labels,
  priority: integer,
  priorityClassName: text,
  schedulerName: text,
  hostNetwork: flag,
  overhead: quantities,
  resources,
  schedulingGates: list(required({ name: text })),
  resourceClaims: list(required({ name: text })),
  tolerations: list(object({ key: text, value: text, operator: text, effect: effect.or(z.literal('')) })),
  volumes: list(required({ name: text, persistentVolumeClaim: required({ claimName: text }).optional() })),
  affinity: object({
    nodeAffinity: object({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector }),
    podAffinity: podTerms,
    podAntiAffinity: podTerms,
  }),
  topologySpreadConstraints: list(
    object({ labelSelector: selector, minDomains: integer, matchLabelKeys: texts }).extend({
      maxSkew: integer,
      topologyKey: text,
      whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
    }),
  ),
}).extend({ containers: list(container).min(1, 'expected at least one container') });

const template = required({ metadata: object({ labels, annotations: labels }).optional(), spec: podSpec });
const controllerSpec = object({ replicas: integer, parallelism: integer, completions: integer, selector }).extend({
  template,
});
const controller = required({ spec: controllerSpec, status: object({ conditions }).optional() });
const statuses = list(
  required({ name: text, resources: resources.optional(), allocatedResources: quantities.optional() }),
);
const claimSpec = object({ accessModes: texts, resources, selector, storageClassName: text, volumeName: text });

const deviceTaint = required({ key: text, value: text.optional(), effect: text });
const device = object({ name: text, taints: list(deviceTaint) });
const deviceSelectors = list(object({ cel: required({ expression: text }) }));
const deviceRequest = object({
  count: integer,
  selectors: deviceSelectors,
  tolerations: list(object({ key: text, value: text })),
});
const deviceClaimSpec = object({
  devices: object({ requests: list(object({ exactly: deviceRequest, firstAvailable: list(deviceRequest) })) }),
});

export const AnyObject = required({
  apiVersion: z.string().regex(/^([a-z0-9.-]+\/)?[a-z0-9]+$/, 'expected a version, such as v1 or apps/v1'),
  kind: z.string().regex(/^[A-Z][A-Za-z0-9]*$/, 'expected a kind, such as Pod'),
  metadata: object({
    namespace: text.refine((name) => /^[a-z0-9-]*$/.test(name), 'expected lower-case letters, digits and hyphens'),
    uid: text,
    labels,
    annotations: labels,
    creationTimestamp: time,
    ownerReferences: list(required({ apiVersion: text, kind: text, name: text })),
  }).extend({ name: text.refine((name) => /^\S(.*\S)?$/.test(name), 'expected a name') }),
});

/** Every stored kind of the groups that cannot be extended. A misspelt Pod must not pass for some other object. */
const CLOSED_GROUPS: Record<string, RegExp> = {
  '': /^(Pod(Template)?|Node|Namespace|PersistentVolume(Claim)?|ConfigMap|Secret|Service(Account)?|Endpoints|Event|LimitRange|ResourceQuota|ReplicationController|ComponentStatus|Binding)$/,
  apps: /^(Deployment|ReplicaSet|StatefulSet|DaemonSet|ControllerRevision)$/,
  batch: /^(Job|CronJob)$/,
  extensions: /^(Ingress|NetworkPolicy|PodSecurityPolicy)$/,
};

export function isServed({ apiVersion, kind }: ObjectType): boolean {
  const group = groupOf(apiVersion);
  return !Object.hasOwn(CLOSED_GROUPS, group) || CLOSED_GROUPS[group]?.test(kind) === true;
}

/** By `Kind.group`. */
export const KIND_SCHEMAS = new Map<string, z.ZodType>(
  Object.entries({
    Pod: required({
      spec: podSpec,
      status: object({
        phase: text,
        conditions,
        containerStatuses: statuses,
        initContainerStatuses: statuses,
        resources,
        allocatedResources: quantities,
      }).optional(),
    }),
    Node: object({
      spec: object({ unschedulable: flag, taints: list(required({ key: text, value: text.optional(), effect })) }),
      status: object({ allocatable: quantities, capacity: quantities, conditions, declaredFeatures: texts }),
    }),
    'Deployment.apps': controller,
    'ReplicaSet.apps': controller,
    'StatefulSet.apps': controller.extend({
      spec: controllerSpec.extend({
        volumeClaimTemplates: list(required({ metadata: required({ name: text }), spec: claimSpec })).optional(),
      }),
    }),
    'DaemonSet.apps': controller,
    'Job.batch': controller,
    'CronJob.batch': required({ spec: required({ jobTemplate: required({ spec: controllerSpec }) }) }),
    PersistentVolumeClaim: required({ spec: claimSpec }),
    PersistentVolume: required({
      spec: object({ capacity: quantities, accessModes: texts, nodeAffinity: object({ required: nodeSelector }) }),
    }),
    'StorageClass.storage.k8s.io': required({
      provisioner: text,
      allowedTopologies: list(
        object({ matchLabelExpressions: list(required({ key: text, values: texts })) }),
      ).optional(),
    }),
    'CSINode.storage.k8s.io': required({ spec: required({ drivers: list(required({ name: text })).default([]) }) }),
    'CSIDriver.storage.k8s.io': required({ spec: object({ preventPodSchedulingIfMissing: flag }).default({}) }),
    'CSIStorageCapacity.storage.k8s.io': object({
      capacity: quantity,
      maximumVolumeSize: quantity,
      nodeTopology: selector,
    }),
    'VolumeAttachment.storage.k8s.io': required({ spec: required({ nodeName: text, source: object({}) }) }),
    'PriorityClass.scheduling.k8s.io': required({ value: integer.default(0) }),
    'ResourceClaim.resource.k8s.io': required({ spec: deviceClaimSpec }),
    'ResourceClaimTemplate.resource.k8s.io': required({ spec: required({ spec: deviceClaimSpec }) }),
    'ResourceSlice.resource.k8s.io': required({
      spec: required({ driver: text, pool: object({}), devices: list(device).optional() }),
    }),
    'DeviceClass.resource.k8s.io': required({
      spec: object({ selectors: deviceSelectors, extendedResourceName: text }).default({}),
    }),
    'DeviceTaintRule.resource.k8s.io': required({
      spec: required({
        taint: deviceTaint,
        deviceSelector: object({ driver: text, pool: text, device: text }).optional(),
      }),
    }),
    ConfigMap: object({ data: labels }),
    ResourceQuota: object({
      spec: object({ hard: quantities }),
      status: object({ hard: quantities, used: quantities }),
    }),
    LimitRange: object({
      spec: object({
        limits: list(object({ min: quantities, max: quantities, default: quantities, defaultRequest: quantities })),
      }),
    }),
    'PodDisruptionBudget.policy': object({ spec: object({ selector }) }),
    Event: object({ message: text, reason: text, involvedObject: object({}) }),
    'Event.events.k8s.io': object({ note: text, reason: text, regarding: object({}) }),
  }),
);
