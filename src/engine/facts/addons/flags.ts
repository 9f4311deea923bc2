import type { Container } from '../../../model/raw.js';

export function envValue(container: Container, name: string): string | undefined {
  return container.env?.findLast((variable) => variable.name === name)?.value;
}

/** The command line word by word, with variables filled in and any `sh -c` script split up. */
function wordsOf(container: Container): string[] {
  const fill = (text: string) =>
    text.replace(/\$[({](\w+)[)}]/g, (reference, name: string) => envValue(container, name) ?? reference);
  const words = [...(container.command ?? []), ...(container.args ?? [])].map(fill);
  const isScript = /(^|\/)(ba|a|da)?sh$/.test(words[0] ?? '');
  return isScript ? words.flatMap((word) => word.replace(/["'\\]/g, '').split(/[\s;]+/)).filter(Boolean) : words;
}

/** Each value given to a flag, as `--name=value` or `--name value`, with one dash or two. A bare flag gives `true`. */
export function flagValues(container: Container, name: string): string[] {
  const words = wordsOf(container);
  return words.flatMap((word, index) => {
    const [, flag, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (flag !== name) return [];
    const next = words[index + 1];
    return [value ?? (next === undefined || next.startsWith('-') ? 'true' : next)];
  });
}

/** The value in force: the last one given. */
export function flagValue(container: Container, name: string): string | undefined {
  return flagValues(container, name).at(-1);
}
