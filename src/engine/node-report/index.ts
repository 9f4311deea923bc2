export { assessPreemption } from './assess-preemption.js';
export { compareWithScheduler } from './compare-with-scheduler.js';
export { describeBlocker } from './describe-blocker.js';
export { groupNodes } from './group-nodes.js';
