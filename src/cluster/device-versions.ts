import type { RawObject } from '../model/raw.js';
import { DRA_GROUP } from './kinds.js';

type Fields = Record<string, unknown>;
interface ClaimSpec {
  devices?: { requests?: Fields[] };
}
interface BetaObject extends RawObject {
  spec?: { spec?: ClaimSpec; devices?: unknown };
}

function upgradeClaim(spec: ClaimSpec | undefined): ClaimSpec | undefined {
  const requests = spec?.devices?.requests?.map(({ name, firstAvailable, ...exactly }) =>
    firstAvailable ? { name, firstAvailable } : { name, exactly },
  );
  return requests ? { ...spec, devices: { ...spec?.devices, requests } } : spec;
}

/**
 * The engine reads the device kinds in their v1 shape, which v1beta2 shares. This converts v1beta1, and throws for the
 * alpha versions, whose meaning differs. A DeviceTaintRule has one shape in all of them.
 */
export function inCurrentShape(object: RawObject): RawObject {
  if (!object.apiVersion.startsWith(DRA_GROUP) || object.kind === 'DeviceTaintRule') return object;
  if (object.apiVersion.includes('alpha')) throw new Error(`${object.apiVersion} is not supported`);
  if (!object.apiVersion.endsWith('/v1beta1')) return object;
  const { spec } = object as BetaObject;
  const withSpec = (spec: unknown) => ({ ...object, spec });
  switch (object.kind) {
    case 'ResourceClaim':
      return withSpec(upgradeClaim(spec as ClaimSpec));
    case 'ResourceClaimTemplate':
      return withSpec({ ...spec, spec: upgradeClaim(spec?.spec) });
    case 'ResourceSlice': {
      const devices = spec?.devices as { name: string; basic?: Fields }[] | undefined;
      return withSpec({ ...spec, devices: devices?.map(({ name, basic }) => ({ name, ...basic })) });
    }
    default:
      return object;
  }
}
