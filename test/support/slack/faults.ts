import type { Json } from './content.js';

export interface Call {
  /** A Web API method, or "response_url". */
  method: string;
  args: Json;
  at: number;
  /** "ok", Slack's error code, or "http 503"; unset while the call is held. */
  outcome?: string;
}

interface Match {
  /** Only calls whose arguments pass. */
  when?: (args: Json) => unknown;
  /** The call takes effect first, and the fault hits its answer. */
  landed?: boolean;
}

export interface Fault extends Match {
  /** How many calls it hits: one, unless told. */
  times?: number;
  /** An HTTP status such as 429 or 503. */
  status?: number;
  /** Seconds, with status 429. */
  retryAfter?: number;
  /** An `ok: false` answer with this code. */
  error?: string;
  /** The connection is reset, or never answered. */
  connection?: 'reset' | 'hang';
}

type Rule = Fault & { method: string; times: number; hold?: (call: Call) => Promise<Fault | undefined> };

/** Planned failures of Web API calls. The method "*" stands for all of them. */
export class Faults {
  private rules: Rule[] = [];

  /** For example `fail('chat.postMessage', { status: 429, retryAfter: 2 })` or `{ landed: true, connection: 'hang' }`. */
  fail(method: string, fault: Fault): void {
    this.rules.push({ method, times: 1, ...fault });
  }

  /** Holds the next matching call, to act (kill the bot, say) at that very step. `drop` resets it instead of going on. */
  pause(method: string, match: Match = {}) {
    let finish: (fault?: Fault) => void;
    const finished = new Promise<Fault | undefined>((resolve) => {
      finish = resolve;
    });
    const reached = new Promise<Call>((resolve) => {
      const hold = (call: Call) => {
        resolve(call);
        return finished;
      };
      this.rules.push({ method, times: 1, ...match, hold });
    });
    return { reached, release: () => finish(), drop: () => finish({ connection: 'reset' }) };
  }

  clear(): void {
    this.rules = [];
  }

  /** The fault, if any, that hits a call before it takes effect, or after. */
  async strike(call: Call, landed: boolean): Promise<Fault | undefined> {
    const rule = this.rules.find(
      (one) =>
        one.times > 0 &&
        [call.method, '*'].includes(one.method) &&
        Boolean(one.landed) === landed &&
        (!one.when || one.when(call.args)),
    );
    if (!rule) return undefined;
    rule.times--;
    return rule.hold ? rule.hold(call) : rule;
  }
}
