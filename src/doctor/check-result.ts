/** The outcome of one check. A `fail` keeps the bot from doing something that it is set up for; a `warn` does not. */
export interface CheckResult {
  readonly status: 'ok' | 'warn' | 'fail';
  readonly text: string;
  /** What to do about it, unless `text` says so already. */
  readonly advice?: string;
}

export interface CheckGroup {
  readonly title: string;
  readonly results: readonly CheckResult[];
}

export const ok = (text: string): CheckResult => ({ status: 'ok', text });
export const warn = (text: string, advice?: string): CheckResult => ({ status: 'warn', text, advice });
export const fail = (text: string, advice?: string): CheckResult => ({ status: 'fail', text, advice });
