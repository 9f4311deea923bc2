/** The flags of schedulers, autoscalers and storage drivers that causes read. None of them takes a secret. */
const KEPT_FLAGS = [
  'config',
  'kubeconfig',
  'scheduler-name',
  'leader-elect[\\w-]*',
  'lock-object-\\w+',
  'policy-config-file',
  'node-selector',
  'dry-run',
  'descheduling-interval',
  'kubelet-registration-path',
  'driver-?name',
  'status-config-map-name',
  'expendable-pods-priority-cutoff',
];
const FLAG = new RegExp(`^--?(?:${KEPT_FLAGS.join('|')})(?:=(.*))?$`);
/** A name, a path, a number, a selector or a variable's name; not a URL or a document. */
const PLAIN_VALUE = /^["']?(?:[\w./,=!-]|\$[({]\w+[)}]){0,200}["']?$/;
const KEPT_VARIABLES = /^(SCHEDULER_NAME|PROVISIONER_NAME)$/;
const PLUGIN_PATH = /^(unix:\/\/)?\/[\w./-]*\/plugins\/[\w./-]+$/;

export function isKeptVariable(name: unknown, value: string): boolean {
  return (KEPT_VARIABLES.test(String(name)) && PLAIN_VALUE.test(value)) || PLUGIN_PATH.test(value);
}

function keptWords(words: readonly string[]): boolean[] {
  const isFlag = (word = '') => FLAG.test(word) && PLAIN_VALUE.test(FLAG.exec(word)?.[1] ?? '');
  return words.map((word, index) => {
    const before = words[index - 1];
    const isValue = isFlag(before) && !/=|^--?(dry-run|leader-elect)$/.test(before ?? '') && !word.startsWith('-');
    return isFlag(word) || PLUGIN_PATH.test(word) || (isValue && PLAIN_VALUE.test(word));
  });
}

/** Keeps the executable and the flags above, in a shell script too, and hides every other word. */
export function redactWords(words: readonly string[], isCommand: boolean, hide: (value: string) => string): string[] {
  const kept = keptWords(words);
  return words.map((word, index) => {
    if (kept[index] || (isCommand && index === 0 && /^[\w./-]+$/.test(word))) return word;
    const script = word.split(/\s+/);
    const keptInScript = keptWords(script);
    return [hide(word), ...script.filter((_, position) => keptInScript[position])].join(' ');
  });
}
