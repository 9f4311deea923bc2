import { timeOf } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { duration, NOTHING, plain, quote, say } from '../../../model/text.js';
import type { Crash, Exit } from '../../facts/crash.js';
import { exitWords, logCommand, logEvidence, restartWords } from '../../facts/crash.js';
import { containerSubject, gist } from '../../facts/kubelet.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';

/** A termination message comes from the runtime when the process never ran; otherwise it may be the end of the log. */
function runtimeMessage(exit: Exit | undefined): string | undefined {
  return exit?.reason === 'StartError' || exit?.reason === 'ContainerCannotRun' ? exit.message : undefined;
}

function howItEnds(crash: Crash): Text {
  const { exit } = crash;
  const message = runtimeMessage(exit);
  if (!exit) return say`keeps crashing${restartWords(crash)}`;
  if (message) return say`cannot be run (${gist(message)})${restartWords(crash)}`;
  if (exit.exitCode === 0) return say`keeps ending with exit code 0 where it should stay running${restartWords(crash)}`;
  return say`${plain(crash.status.restartCount > 0 ? 'keeps crashing' : 'failed')} with ${exitWords(exit)}${restartWords(crash)}`;
}

export async function crashFinding(context: CauseContext, crash: Crash): Promise<Finding> {
  const { pod, options } = context;
  const { exit, status, container } = crash;
  const [started, finished] = [timeOf(exit?.startedAt), timeOf(exit?.finishedAt)];
  const lasted = started && finished ? say` after ${duration(finished - started)}` : NOTHING;
  const lastWords = options.logs && exit?.message ? [say`Termination message: ${quote(exit.message)}`] : [];
  return {
    summary: say`${containerSubject(crash)} ${howItEnds(crash)}.`,
    chain: [
      ...(status.state?.waiting
        ? [say`The kubelet waits longer before each restart of ${container.name} (${'CrashLoopBackOff'}).`]
        : []),
      exit
        ? say`The last run of ${container.name} ended${lasted} with ${exitWords(exit)}.`
        : say`The kubelet has kept no record of how the last run ended.`,
    ],
    evidence: [...lastWords, ...(await logEvidence(context, container.name))],
    proposals: runtimeMessage(exit)
      ? [advise(say`Correct the command, mounts or image of container ${container.name}`)]
      : [advise(say`Read its log: ${logCommand(pod, container.name, status.restartCount > 0)}`)],
  };
}
