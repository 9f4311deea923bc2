/** The outcome of one check. A `fail` keeps the bot from doing something that it is set up for; a `warn` does not. */
export interface Finding {
  readonly status: 'ok' | 'warn' | 'fail';
  readonly text: string;
  /** What to do about it, unless `text` says so already. */
  readonly mend?: string;
}

export interface Section {
  readonly title: string;
  readonly findings: readonly Finding[];
}

export const ok = (text: string): Finding => ({ status: 'ok', text });
export const warn = (text: string, mend?: string): Finding => ({ status: 'warn', text, mend });
export const fail = (text: string, mend?: string): Finding => ({ status: 'fail', text, mend });
