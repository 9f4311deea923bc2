import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { prepareFilters } from '../../../src/engine/filters/index.js';
import { minutesAgo, object, pod } from '../../support/objects.js';

/** The filters for the pod `shop/new`, made from `pod` options, among these objects. */
export function filtersFor(spec, objects, { minor = 34, version = `v1.${minor}.0`, gaps } = {}) {
  const incoming = pod('shop/new', spec);
  const stored = JSON.parse(JSON.stringify([incoming, ...objects.flat(2)]));
  const { snapshot } = sourceFromObjects(stored, { version, gaps });
  return { ...prepareFilters(stored[0], snapshot), snapshot };
}

/** Each node that the plugin rejects, with the reasons: `{ a: 'skew' }`. */
export function rejectedBy(plugin, spec, objects, options?) {
  const { blockersOn, snapshot } = filtersFor(spec, objects, options);
  const reasonsOn = (node) =>
    blockersOn(node)
      .filter((blocker) => blocker.plugin === plugin)
      .map((blocker) => blocker.resource ?? blocker.reason);
  return Object.fromEntries(
    snapshot.nodes.map((node) => [node.name, [...new Set(reasonsOn(node))].join()]).filter(([, reasons]) => reasons),
  );
}

export const required = (terms) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
export const terminating = { metadata: { deletionTimestamp: minutesAgo(0) } };
export const finished = { status: { phase: 'Succeeded' } };
export const nominated = (nominatedNodeName) => ({ status: { nominatedNodeName } });

const resource = (kind, id, rest) => object('resource.k8s.io/v1', kind, id, rest);
const GPU = 'gpu.example.test';

export const deviceClass = (name, expression = `device.driver == '${GPU}'`) =>
  resource('DeviceClass', name, { spec: { selectors: [{ cel: { expression } }] } });

export const servingClass = (name, extendedResourceName, driver = GPU) => {
  const served = deviceClass(name, `device.driver == '${driver}'`);
  return { ...served, spec: { ...served.spec, extendedResourceName } };
};

export const taintRule = (name, deviceSelector, taint) =>
  resource('DeviceTaintRule', name, { spec: { deviceSelector, taint } });

export const selecting = (expression) => ({ selectors: [{ cel: { expression } }] });

/** `contents` is a number of plain devices, or each device's fields. */
export function slice(nodeName, contents, { driver = GPU, generation = 1 } = {}) {
  const fields = Array.isArray(contents) ? contents : Array.from({ length: contents }, () => ({}));
  const devices = fields.map((device, index) => ({ name: `d${index}`, ...device }));
  return resource('ResourceSlice', `${nodeName}-${driver}-${generation}`, {
    spec: { driver, nodeName, pool: { name: nodeName, generation }, devices },
  });
}

const wanting = (request) => ({
  devices: { requests: [{ name: 'r', exactly: { deviceClassName: 'gpu', ...request } }] },
});
export const deviceClaim = (id, request = {}) => resource('ResourceClaim', id, { spec: wanting(request) });
export const deviceTemplate = (id, request = {}) =>
  resource('ResourceClaimTemplate', id, { spec: { spec: wanting(request) } });

/** A claim that holds the node's first device. */
export function allocatedClaim(id, nodeName) {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }];
  const results = [{ request: 'r', driver: GPU, pool: nodeName, device: 'd0' }];
  return { ...deviceClaim(id), status: { allocation: { devices: { results }, nodeSelector: { nodeSelectorTerms } } } };
}

export const claiming = (name) => ({ resourceClaims: [{ name: 'gpu', resourceClaimName: name }] });
export const fromTemplate = (name) => ({ resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: name }] });
