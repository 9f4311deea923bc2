const REDRAW_MS = 150;
const CLEAR_LINE = '\r\x1b[K';

interface Screen {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** One line that is redrawn while something loads. It shows nothing in a pipe, or for a short wait. */
export class Progress {
  #drawnAt = Date.now();
  #visible = false;

  constructor(private readonly screen: Screen) {}

  show(line: () => string): void {
    if (!this.screen.isTTY || Date.now() - this.#drawnAt < REDRAW_MS) return;
    [this.#drawnAt, this.#visible] = [Date.now(), true];
    this.screen.write(CLEAR_LINE + line().slice(0, (this.screen.columns || 80) - 1));
  }

  clear(): void {
    if (this.#visible) this.screen.write(CLEAR_LINE);
    this.#visible = false;
  }
}
