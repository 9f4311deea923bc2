import { count, duration, figureOf, list, plain, render } from '../model/text.js';

/* The engine's wording helpers, for messages that are built from strings. */

export const plural = (amount: number, one: string, many?: string) => render(count(amount, one, many));

export const timeSpan = (milliseconds: number) => render(duration(milliseconds));

/** "14:02 UTC", for a notification, which shows no markup. */
export function utcTime(time: string | number): string {
  return `${new Date(time).toISOString().slice(11, 16)} UTC`;
}

/** Mrkdwn that Slack shows in the reader's own zone, as "today at 3:02 PM". */
export function clockTime(time: string | number): string {
  const date = new Date(time);
  const fallback = `${date.toISOString().slice(0, 10)} ${utcTime(time)}`;
  return `<!date^${Math.floor(date.getTime() / 1000)}^{date_short_pretty} at {time}|${fallback}>`;
}

/** "a, b, c and 4 more", where `total` counts the items that were left out before they got here too. */
export function some(items: readonly string[], most: number, total = items.length): string {
  const shown = items.slice(0, most);
  if (total > shown.length) shown.push(`${figureOf(total - shown.length)} more`);
  return render(list(shown.map(plain), shown.length));
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `• ${line}`).join('\n');
}

/** For a dialog that cannot hold everything: no sentence is cut, and the reader is told that there is more. */
export function wholeSentences(sentences: readonly string[], most: number): string {
  if (sentences.join(' ').length <= most) return sentences.join(' ');
  const rest = 'Read the rest in the message first.';
  const kept: string[] = [];
  for (const sentence of sentences) if ([...kept, sentence, rest].join(' ').length <= most) kept.push(sentence);
  return [...kept, rest].join(' ');
}
