import { stripVTControlCharacters } from 'node:util';

export interface Terminal {
  readonly color: boolean;
  /** Infinite for a pipe, whose reader wants whole lines. */
  readonly width: number;
}

const WIDEST = 120;
const NARROWEST = 20;

export function terminalOf(stream: { isTTY?: boolean; columns?: number }, env: NodeJS.ProcessEnv): Terminal {
  const forced = env.FORCE_COLOR !== undefined && !['0', 'false'].includes(env.FORCE_COLOR);
  const capable = stream.isTTY === true && env.TERM !== 'dumb' && env.FORCE_COLOR === undefined;
  const columns = Number(env.COLUMNS) || (stream.isTTY ? stream.columns || 80 : 0);
  return {
    color: !env.NO_COLOR && (forced || capable),
    width: columns > 0 ? Math.max(NARROWEST, Math.min(WIDEST, columns)) : Number.POSITIVE_INFINITY,
  };
}

const CODES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };
export type Look = keyof typeof CODES;

/** Text from a cluster or a file must not move the cursor, retitle the window or reorder a line. */
export function harmless(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, '');
}

export const widthOf = (text: string) => stripVTControlCharacters(text).length;

export class Style {
  constructor(readonly terminal: Terminal) {}

  paint(look: Look, text: string): string {
    const [on, off] = CODES[look];
    return this.terminal.color && text ? `\x1b[${on}m${text}\x1b[${off}m` : text;
  }

  /** A sentence whose identifiers are in backticks. With colour they are coloured instead. */
  words(sentence: string): string {
    const text = harmless(sentence);
    if (!this.terminal.color) return text;
    return text.replace(/`([^`]+)`/g, (_, name: string) => name.replace(/\S+/g, (word) => this.paint('cyan', word)));
  }

  /** Breaks only at spaces, so a name can always be copied whole. Later lines hang under the first one's text. */
  wrap(sentence: string, lead = '', look?: Look): string[] {
    if (!sentence) return [];
    const room = this.terminal.width - widthOf(lead);
    const lines: string[] = [];
    for (const word of this.words(sentence).split(' ')) {
      const last = lines.at(-1);
      if (last !== undefined && (room === Number.POSITIVE_INFINITY || widthOf(last) + 1 + widthOf(word) <= room)) {
        lines[lines.length - 1] = `${last} ${word}`;
      } else lines.push(word);
    }
    const hanging = ' '.repeat(widthOf(lead));
    return lines.map((line, index) => (index === 0 ? lead : hanging) + (look ? this.paint(look, line) : line));
  }
}
