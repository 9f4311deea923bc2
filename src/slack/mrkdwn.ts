/*
 * Everything that is not our own wording passes through one of these on its way into mrkdwn. Slack has no escape for
 * its emphasis marks, so outside code they are swapped for characters that look the same.
 */

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const ZERO_WIDTH_SPACE = '\u200b';

/** Enough for text that Slack does not format, but in which it would still act on `<!channel>` and `<url|label>`. */
export function encode(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? character);
}

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').replace(/\p{Cf}/gu, '');
}

/** Any text, as one line without formatting. */
export function literal(text: string): string {
  return encode(oneLine(text))
    .replaceAll('`', "'")
    .replaceAll('*', '∗')
    .replaceAll('~', '∼')
    .replace(/(?<![a-z\d])_|_(?![a-z\d])/gi, 'ˍ')
    .replace(/:(?=[\w+-]*[a-z][\w+-]*:)/g, `:${ZERO_WIDTH_SPACE}`);
}

/** Any text, as one inline code span. */
export function code(text: string): string {
  return `\`${encode(oneLine(text)).replaceAll('`', "'").trim() || '""'}\``;
}

/** A sentence from the engine, whose only markup is a pair of backticks around each identifier. */
export function words(text: string): string {
  return text
    .split(/(`[^`]*`)/)
    .map((part, index) => (index % 2 === 1 ? code(part.slice(1, -1)) : literal(part)))
    .join('')
    .replaceAll('``', '` `');
}

/** The same sentence for places without formatting: notifications, labels and dialogs. */
export function unformatted(text: string): string {
  return oneLine(text).replaceAll('`', '').trim();
}

/** Whether a code block can hold the text exactly, so that what is copied out of it is what went in. */
export function survivesCodeBlock(text: string): boolean {
  return !/```|[^\P{Cc}\n\t]|\p{Cf}/u.test(text);
}

export function codeBlock(text: string): string {
  const visible = text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, '\ufffd').replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`);
  return `\`\`\`\n${encode(visible.trimEnd())}\n\`\`\``;
}

export function link(url: string, label: string): string {
  return `<${encode(url).replace(/[|\s]/g, encodeURIComponent)}|${label}>`;
}

/** Mentions a user (`U…`, `W…`) or a user group (`S…`). Anything else stays text. */
export function mention(id: string): string {
  if (/^[UW][A-Z0-9]+$/.test(id)) return `<@${id}>`;
  return /^S[A-Z0-9]+$/.test(id) ? `<!subteam^${id}>` : literal(id);
}

export function channelLink(id: string): string {
  return /^[CGD][A-Z0-9]+$/.test(id) ? `<#${id}>` : code(id);
}

/** Shortens unformatted text. */
export function clipPlain(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Shortens mrkdwn without leaving half an entity or link, or open code. */
export function clip(mrkdwn: string, most: number): string {
  if (mrkdwn.length <= most) return mrkdwn;
  const cut = mrkdwn
    .slice(0, most - 5)
    .replace(/<[^>]*$/, '')
    .replace(/(&\w*|[\ud800-\udbff]|`+)$/, '');
  const fenced = cut.split('```');
  if (fenced.length % 2 === 0) return `${cut}…\n\`\`\``;
  return (fenced.at(-1) ?? '').split('`').length % 2 === 0 ? `${cut}…\`` : `${cut}…`;
}
