import { ask } from '../../src/bot/answers/ask.js';
import type { ReplyTarget } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';

/** Each word is a node or a selector, but for `key in (a, b)`, whose brackets the parser has taken for punctuation. */
function nodesIn(args: readonly string[]): string[] {
  const words = args.filter((word, index) => index > 0 || args.length === 1 || !/^(nodes?|no)$/i.test(word));
  const [key, operator, ...values] = words;
  if (operator === 'in' || operator === 'notin') return [`${key} ${operator} (${values.join()})`];
  return words.map((word) => word.replace(/^(nodes?|no)\/(?!.*=)/, ''));
}

interface Request {
  readonly services: Services;
  readonly cluster: string;
  readonly origin: ReplyTarget;
  readonly args: readonly string[];
}

export function askForecast(change: 'drain' | 'lose') {
  return ({ services, cluster, origin, args }: Request) =>
    ask(services, cluster, origin, { verb: 'forecast', change, nodes: nodesIn(args) });
}
