import type { ObjectChange } from '../../model/source.js';
import { conceals, ELSEWHERE, render, SEES_EVERYTHING, shorten, Text, type Viewer } from '../../model/text.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import { describeBlocker } from '../node-report/index.js';
import type { Cause, Diagnosis, Fix, NodeVerdict } from './diagnosis.js';

/** A fix with the whole objects that it changes, which an edit of their source needs. No viewer is shown them. */
export type ReportedFix = Fix<Text> & { readonly atSource?: readonly ObjectChange[] };

/** A diagnosis whose sentences still know where their words came from. Never show it: pass it to `renderForViewer`. */
export type Report = Omit<Diagnosis<Text>, 'nodes' | 'fixes'> & {
  readonly verdicts: readonly Verdict[];
  fixes: ReportedFix[];
};

export const MAX_SUMMARY = 400;
const MAX_LINK = 300;
const MAX_LINKS = 8;

/** A copy with every Text in it replaced, and undefined fields left out. */
function mapTexts(value: unknown, replace: (text: Text) => unknown): unknown {
  if (value instanceof Text) return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, replace));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(entries.map(([key, field]) => [key, mapTexts(field, replace)]));
}

/** A fix is shown whole or not at all: its diff and commands cannot be redacted and still be true. */
function isVisible(fix: Fix<Text>, viewer: Viewer): boolean {
  let concealed = fix.steps.some(({ target }) => target.namespace && !viewer.canSee(target.namespace));
  mapTexts([fix.title, fix.outcome, fix.sideEffects, fix.question], (text) => {
    concealed ||= conceals(text, viewer);
  });
  return !concealed;
}

/** A chain that is too long loses its middle: the symptom and the root matter most. */
function bounded({ root, ...cause }: Cause, viewer: Viewer): Cause {
  const links = cause.chain
    .map((link) => (link === ELSEWHERE ? 'The rest of this lies in a namespace that is not shown here.' : link))
    .filter((link, index, all) => link && link !== all[index - 1]);
  const chain = links.length > MAX_LINKS ? [...links.slice(0, 3), ...links.slice(3 - MAX_LINKS)] : links;
  const namespace = root?.kind === 'Namespace' ? root.name : root?.namespace;
  return {
    ...cause,
    summary: shorten(cause.summary, MAX_SUMMARY),
    chain: chain.map((link) => shorten(link, MAX_LINK)),
    ...(root && (!namespace || viewer.canSee(namespace)) ? { root } : {}),
  };
}

function wordVerdicts(verdicts: readonly Verdict[], viewer: Viewer): NodeVerdict[] {
  const worded = new Map<Blocker, NodeVerdict['blockers'][number]>();
  const wordBlocker = (blocker: Blocker) => {
    const { plugin, reason } = blocker;
    const words = worded.get(blocker) ?? { plugin, reason, message: render(describeBlocker(blocker), viewer) };
    worded.set(blocker, words);
    return words;
  };
  return verdicts.map(({ node, blockers }) => ({ name: node.name, blockers: blockers.map(wordBlocker) }));
}

export function renderForViewer({ verdicts, ...report }: Report, viewer: Viewer = SEES_EVERYTHING): Diagnosis {
  const fixes = report.fixes.filter((fix) => isVisible(fix, viewer)).map(({ atSource: _, ...fix }) => fix);
  const worded = mapTexts({ ...report, fixes }, (text) => render(text, viewer).trim()) as Omit<Diagnosis, 'nodes'>;
  let nodes: NodeVerdict[] | undefined;
  return {
    ...worded,
    summary: shorten(worded.summary, MAX_SUMMARY),
    causes: worded.causes.map((cause) => bounded(cause, viewer)),
    notes: [...new Set(worded.notes)],
    notChecked: [...new Set(worded.notChecked)],
    // Most readers never ask for thousands of nodes one by one.
    get nodes() {
      nodes ??= wordVerdicts(verdicts, viewer);
      return nodes;
    },
  };
}
