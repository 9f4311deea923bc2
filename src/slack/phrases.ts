import { count, duration, list, plain, render } from '../model/text.js';

/* The engine's wording helpers, for messages that are built from strings. */

export const plural = (amount: number, one: string, many?: string) => render(count(amount, one, many));

export const timeSpan = (milliseconds: number) => render(duration(milliseconds));

/** "14:02 UTC". */
export function clockTime(time: string | number): string {
  return `${new Date(time).toISOString().slice(11, 16)} UTC`;
}

/** "a, b, c and 4 more", where `total` counts the items that were left out before they got here too. */
export function some(items: readonly string[], most: number, total = items.length): string {
  const shown = items.slice(0, most);
  if (total > shown.length) shown.push(`${(total - shown.length).toLocaleString('en-US')} more`);
  return render(list(shown.map(plain), shown.length));
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `• ${line}`).join('\n');
}
