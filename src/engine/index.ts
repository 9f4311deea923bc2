export type { Blocker, Plugin, Verdict } from './filters/blocker.js';
export { evaluate } from './filters/index.js';
export type { DiagnoseOptions, Sources } from './pipeline/context.js';
export { diagnose, investigate } from './pipeline/diagnose.js';
export * from './pipeline/diagnosis.js';
export { describeGaps } from './pipeline/gaps.js';
export { type Report, renderForViewer } from './pipeline/render-for-viewer.js';
export { findStuck, investigateAll, type Stuck, stuckIn, suspectsIn } from './pipeline/stuck.js';
export { kindNamed, parseTarget, type Target, TargetError } from './pipeline/target.js';
