import { basename, dirname, join } from 'node:path';
import { isRecord } from '../../model/difference.js';
import { labelOf } from '../../model/labels.js';
import { sourceDeclaredAs } from '../../model/source.js';
import { list, NOTHING, say } from '../../model/text.js';
import { isInside } from '../workspace/checkout.js';
import { type Contents, contentsOf } from '../workspace/contents.js';
import { documentsIn, isManifest } from '../yaml/read.js';
import { closestMatches, type Matcher, type SourceMatch } from './matcher.js';

const MAX_VALUES_FILES = 30;
const MAX_TIES = 3;

/** Such a file is given to helm before an environment's own. */
const isGeneral = (path: string) =>
  /\b(base|common|defaults?|global|shared)\b|^values\.ya?ml$/.test(basename(path)) &&
  !/prod|stag|dev|test/.test(dirname(path));

/** The files that could be values for a chart, those near it first. */
function valuesFilesFor(chart: string, { charts, texts }: Contents, { checkout, live }: Matcher): string[] {
  const keys = Object.keys(documentsIn(texts.get(join(chart, 'values.yaml')))[0] ?? {});
  const belongsToChart = (file: string) =>
    basename(file).startsWith('Chart.') ||
    file === join(chart, 'values.yaml') ||
    charts.some((other) => !isInside(chart, other) && isInside(file, other));
  const files = [...texts].flatMap(([file, text]) => {
    const [values] = belongsToChart(file) ? [] : documentsIn(text);
    const fits =
      isRecord(values) &&
      !isManifest(values) &&
      (checkout.nameOf(file).includes('values') || keys.some((key) => key in values));
    return fits ? [checkout.nameOf(file)] : [];
  });
  const isNear = (file: string) => [basename(chart), live.metadata.name].some((name) => file.includes(name));
  return [...files.filter(isNear), ...files.filter((file) => !isNear(file))].slice(0, MAX_VALUES_FILES);
}

async function matchWith(chart: string, files: readonly string[], matcher: Matcher): Promise<SourceMatch | undefined> {
  const { checkout, live } = matcher;
  const { repository, revision: branch } = checkout.location;
  const path = checkout.nameOf(chart);
  const valueFiles = [...files.filter(isGeneral), ...files.filter((file) => !isGeneral(file))];
  const label = say`${path}${files.length > 0 ? say` with ${list(valueFiles)}` : NOTHING}`;
  return (await matcher.match(sourceDeclaredAs({ repository, branch, path, valueFiles }, live), label))[0];
}

/** Adds one file at a time, as long as that helps. Files that help equally leave the choice open. */
async function improve(
  chart: string,
  { chosen, match }: { chosen: readonly string[]; match: SourceMatch | undefined },
  files: readonly string[],
  matcher: Matcher,
): Promise<SourceMatch[]> {
  const better = new Map<SourceMatch, string>();
  for (const file of files.filter((each) => !chosen.includes(each))) {
    const next = await matchWith(chart, [...chosen, file], matcher);
    if (next && next.distance < (match?.distance ?? Number.POSITIVE_INFINITY)) better.set(next, file);
  }
  if (better.size === 0) return match ? [match] : [];
  const ends: SourceMatch[] = [];
  for (const next of closestMatches([...better.keys()]).slice(0, MAX_TIES)) {
    ends.push(...(await improve(chart, { chosen: [...chosen, better.get(next) ?? ''], match: next }, files, matcher)));
  }
  return [...new Map(ends.map((end) => [JSON.stringify(end.label), end])).values()];
}

/** Each chart of the checkout, with the values files that bring its render closest to the live object. */
export async function matchReleases(matcher: Matcher): Promise<SourceMatch[]> {
  const contents = await contentsOf(matcher.checkout);
  const { labels } = matcher.live.metadata;
  // The label names the chart or a subchart of it, and spares a large repository most renders.
  const name = (labelOf(labels, 'helm.sh/chart') ?? labelOf(labels, 'chart'))?.replace(/-v?\d.*/, '');
  const named = contents.charts.filter(
    (chart) => name && contents.texts.get(join(chart, 'Chart.yaml'))?.includes(name),
  );
  const matches: SourceMatch[] = [];
  for (const chart of named.length > 0 ? named : contents.charts) {
    const start = { chosen: [], match: await matchWith(chart, [], matcher) };
    matches.push(...(await improve(chart, start, valuesFilesFor(chart, contents, matcher), matcher)));
  }
  return matches;
}
