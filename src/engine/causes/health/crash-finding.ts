import { timeOf } from '../../../model/raw.js';
import { duration, NOTHING, plain, quote, say, Text } from '../../../model/text.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerFaultsOf } from '../../facts/kubelet/faults.js';
import { logEvidence, readLog } from '../../facts/kubelet/logs.js';
import {
  containerSubject,
  containerWords,
  exitWords,
  gist,
  heldUpWords,
  nodeWords,
  restartWords,
} from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { badCommand } from './bad-command.js';
import { badMount, strayedSubPath } from './bad-mount.js';
import { badSetting, oversizedValue } from './bad-setting.js';

/** For a container that the kubelet or the runtime refuses, before its program has run. */
export async function refusalFinding(context: CauseContext, fault: ContainerFault): Promise<Finding> {
  const { message, status, problem } = fault;
  const known = (await badMount(context, fault)) ?? badCommand(context, fault) ?? badSetting(context, fault);
  const said = message ? gist(message) : say`${status.state?.waiting?.reason ?? ''}`;
  const step = plain(problem === 'not-run' ? 'started' : 'created');
  return {
    summary: say`${containerSubject(fault)} cannot be ${step}: ${known?.why ?? said}.`,
    chain: [
      ...(known ? [say`On ${nodeWords(context.pod)} it fails with ${said}.`] : []),
      say`Its program has not run, so it has no log.${restartWords(fault)}${heldUpWords(context, fault)}`,
    ],
    dismisses: fault.events,
    proposals: known?.proposals ?? [
      advise(say`Correct what that message names in ${containerWords(fault)}, or on its node`),
    ],
  };
}

/** What the spec shows of why a program exits. Its log is the only other witness. */
async function suspectIn(context: CauseContext, crash: ContainerFault) {
  const mounts = (crash.container.volumeMounts ?? []).map((mount) => strayedSubPath(context, crash, mount));
  return (await Promise.all(mounts)).find(Boolean);
}

function howItEnds({ exit, status }: ContainerFault): Text {
  if (!exit) return say`keeps crashing`;
  if (exit.exitCode === 0) return say`keeps ending with exit code 0 where it should stay running`;
  return say`${plain(status.restartCount > 0 ? 'keeps crashing' : 'failed')} with ${exitWords(exit)}`;
}

export async function crashFinding(context: CauseContext, crash: ContainerFault): Promise<Finding> {
  if (crash.problem === 'not-run') return refusalFinding(context, crash);
  const { pod, options } = context;
  const { exit, status, container, events } = crash;
  const [started, finished] = [timeOf(exit?.startedAt), timeOf(exit?.finishedAt)];
  const [certain, suspect] = await Promise.all([oversizedValue(context, crash), suspectIn(context, crash)]);
  const because = certain ? say`, because ${certain.why}` : NOTHING;
  const links = [
    started &&
      finished &&
      say`Its last run lasted ${finished > started ? duration(finished - started) : plain('less than a second')}.`,
    !exit && say`The kubelet has kept no record of how the last run ended.`,
    status.state?.waiting &&
      say`The kubelet waits longer before each restart, up to five minutes (${'CrashLoopBackOff'}).`,
    exit?.exitCode === 0 && say`Its program has to stay in the foreground. Work that is meant to end belongs in a Job.`,
    events.some(({ reason }) => reason === 'FailedPostStartHook') &&
      say`Its ${'postStart'} hook fails too, which can be the cause of this or its effect.`,
    suspect && say`This may be why: ${suspect.why}.`,
  ];
  const lastWords = options.logs && exit?.message ? [say`Termination message: ${quote(exit.message)}`] : [];
  const log = readLog(pod, crash, status.restartCount > 0 && !status.state?.terminated);
  return {
    summary: say`${containerSubject(crash)} ${howItEnds(crash)}${because}.${restartWords(crash)}${heldUpWords(context, crash)}`,
    chain: links.filter((link) => link instanceof Text),
    evidence: [...lastWords, ...(await logEvidence(context, container.name))],
    dismisses: events,
    proposals: certain?.proposals ?? [...(suspect?.proposals ?? []), log],
  };
}

/** The first container that has crashed or could not be run, of those that `accepts` takes. */
export function firstCrash(context: CauseContext, accepts: (fault: ContainerFault) => boolean = () => true) {
  return containerFaultsOf(context).find((fault) => ['crash', 'not-run'].includes(fault.problem) && accepts(fault));
}
