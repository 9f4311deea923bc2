import type { Handler } from './handler.js';

/** Every command and button. */
export const HANDLERS: readonly Handler[] = [
  // One per line.
];
