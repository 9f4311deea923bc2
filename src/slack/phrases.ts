export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString('en-US')} ${amount === 1 ? one : many}`;
}

/** "14 minutes". A unit is used from two of it upwards, as in the engine's sentences. */
export function timeSpan(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120) return plural(seconds, 'second');
  if (seconds < 7200) return plural(Math.floor(seconds / 60), 'minute');
  return seconds < 172_800 ? plural(Math.floor(seconds / 3600), 'hour') : plural(Math.floor(seconds / 86_400), 'day');
}

/** "14:02 UTC". */
export function clockTime(time: string | number): string {
  return `${new Date(time).toISOString().slice(11, 16)} UTC`;
}

/** "a, b, c and 4 more", where `total` counts the items that were left out before they got here too. */
export function some(items: readonly string[], most: number, total = items.length): string {
  const shown = items.slice(0, most);
  return total > shown.length
    ? `${shown.join(', ')} and ${(total - shown.length).toLocaleString('en-US')} more`
    : shown.join(', ');
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `• ${line}`).join('\n');
}
