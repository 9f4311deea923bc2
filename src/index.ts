export { sourceFromObjects } from './cluster/saved/source.js';
export type { Blocker, DiagnoseOptions, Plugin, Report, Sources, Stuck, Target, Verdict } from './engine/index.js';
export {
  diagnose,
  evaluate,
  findCustomWorkloads,
  findStuck,
  investigate,
  investigateAll,
  parseTarget,
  renderForViewer as word,
  TargetError,
} from './engine/index.js';
export type * from './engine/pipeline/diagnosis.js';
export type { Lookup, Read } from './model/lookup.js';
export type { RawObject } from './model/raw.js';
export type { ObjectRef } from './model/reference.js';
export type { Gap, Snapshot } from './model/snapshot.js';
export type { Viewer } from './model/text.js';
