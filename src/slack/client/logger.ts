import { type Logger, LogLevel } from '@slack/bolt';

/** Passes the Slack libraries' warnings and errors on. Their debug lines hold whole payloads and are dropped. */
export function libraryLogger(warn: (line: string) => void): Logger {
  const ignore = () => {};
  const pass = (...parts: unknown[]) => warn(parts.map(String).join(' '));
  return {
    debug: ignore,
    info: ignore,
    warn: pass,
    error: pass,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}

export const SILENT = libraryLogger(() => {});
