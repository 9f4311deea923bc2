import type { FreeText } from '../../../src/bot/answers/request.js';
import { readFreeText } from './names.js';
import { linesOf } from './tokens.js';

const MOST_CHARACTERS = 10_000;
const MOST_DEPTH = 12;
const TEXTS = ['pretext', 'title', 'text', 'value', 'footer'];
const PARTS = ['attachments', 'blocks', 'message_blocks', 'message', 'text', 'fields', 'elements', 'rows'];

function textsOf(node: unknown, depth = 0): string[] {
  if (typeof node !== 'object' || node === null || depth > MOST_DEPTH) return [];
  if (Array.isArray(node)) return node.flatMap((child) => textsOf(child, depth + 1));
  const fields = node as Record<string, unknown>;
  if (/button|select|overflow/.test(String(fields.type))) return [];
  const own = TEXTS.map((key) => fields[key]).filter((text) => typeof text === 'string');
  const parts = PARTS.flatMap((key) => textsOf(fields[key], depth + 1));
  // An attachment's field is a label and its value, and the spans of rich text make up one line.
  if (typeof fields.title === 'string' && typeof fields.value === 'string') return [own.join(': ')];
  return /^rich_text_(section|preformatted|quote)$/.test(String(fields.type)) ? [parts.join('')] : [...own, ...parts];
}

/** The names in anybody's Slack message: in its text, attachments and blocks. */
export function readMessage(message: unknown): FreeText {
  const text = textsOf(message).join('\n').slice(0, MOST_CHARACTERS);
  // Bold marks would come between a label and its value.
  return readFreeText(linesOf(text.replace(/(\w:)\*\s*/g, '$1 ').replaceAll('*', ' ')));
}
