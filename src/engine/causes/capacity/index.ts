import type { CauseDefinition } from '../cause.js';
import { deviceClaimMissing } from './device-claim-missing.js';
import { deviceClassMissing } from './device-class-missing.js';
import { deviceDriverAbsent } from './device-driver-absent.js';
import { deviceSelectorsConflict } from './device-selectors-conflict.js';
import { devicesAllocatedElsewhere } from './devices-allocated-elsewhere.js';
import { devicesTaken } from './devices-taken.js';
import { memoryInMillibytes } from './memory-in-millibytes.js';
import { preemptionUnderWay } from './preemption-under-way.js';
import { requestUnitSlip } from './request-unit-slip.js';
import { shortfallCauses } from './shortfall-causes.js';
import { unexpectedRequestCauses } from './unexpected-request.js';

export const capacityCauses: CauseDefinition[] = [
  preemptionUnderWay,
  requestUnitSlip,
  memoryInMillibytes,
  ...unexpectedRequestCauses,
  ...shortfallCauses,
  deviceClaimMissing,
  deviceClassMissing,
  deviceSelectorsConflict,
  deviceDriverAbsent,
  devicesTaken,
  devicesAllocatedElsewhere,
];
