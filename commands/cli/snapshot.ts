import { Recorder } from '../../src/cluster/snapshot-export/recorder.js';
import { FORECAST_READS } from '../../src/engine/index.js';
import type { RawObject } from '../../src/model/raw.js';
import { print } from './output.js';
import { answer, type ClusterFlags, parseQuestion, withLiveCluster } from './question.js';

/** Without a target or a namespace it covers everything that is stuck, so that any of it can be replayed. */
export async function snapshot(words: string[], flags: ClusterFlags): Promise<void> {
  const asked = parseQuestion(words, flags);
  const question = { ...asked, everywhere: asked.everywhere || !asked.namespace };
  const recorder = new Recorder();
  const options = { wholePods: true, each: (object: RawObject) => recorder.add(object) };
  await withLiveCluster(question, flags, options, async (sources, namespace) => {
    const recording = { ...sources, lookup: recorder.recording(sources.lookup) };
    await Promise.all(FORECAST_READS.map((query) => recording.lookup.list(query)));
    let diagnoses = 0;
    for await (const _ of answer(question, recording, namespace)) diagnoses++;
    for (const piece of recorder.file(sources.snapshot, sources.now)) await print(piece);
    process.stderr.write(
      `Saved the cluster with what ${diagnoses === 1 ? 'one diagnosis' : `${diagnoses} diagnoses`} looked up. ` +
        'Names, labels, images and event messages are in it: read it before you share it.\n',
    );
  });
}
