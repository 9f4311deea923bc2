import { FIRST_SCORING_VARIANT } from '../simulation/node-order.js';
import type { Participant } from './participant.js';
import type { Scene } from './scene.js';
import { ForecastTrial, type Race } from './trial.js';
import { fails } from './verdict.js';

/** A large change gets only these. */
const PLAIN_VARIANTS = [0, 1];
const SCORING_VARIANTS = Array.from({ length: 46 }, (_, index) => FIRST_SCORING_VARIANT + index);
/** Random orders are tried until this many pods have been made, with each four nodes counted as one. Races get as many. */
const WORK_FOR_TRIALS = 4000;

/** For each workload that has fared the same every time, the race that is likeliest to change that. Stuck ones first. */
function racesAfter(trials: readonly ForecastTrial[], scene: Scene): Race[] {
  const resultsOf = (participant: Participant) => trials.flatMap(({ results }) => results.get(participant) ?? []);
  const rivals = [...scene.participants.values()].filter(
    (each) => !each.alone && resultsOf(each).some(({ rollout }) => rollout.wanted > 0),
  );
  const withFailures = (times: number) =>
    rivals.filter((each) => resultsOf(each).filter((result) => fails(each, result)).length === times);
  const races = [
    ...withFailures(trials.length).map((participant) => ({ participant, wins: true })),
    ...withFailures(0).map((participant) => ({ participant, wins: false })),
  ];
  return rivals.length > 1 ? races : [];
}

/** Plays the change through in as many orders as its size allows. */
export async function trialsOf(scene: Scene): Promise<ForecastTrial[]> {
  const trials: ForecastTrial[] = [];
  let work = 0;
  const play = async (variant: number, race?: Race) => {
    const trial = await new ForecastTrial(scene, variant, race).play();
    trials.push(trial);
    work += trial.sandbox.created.size + scene.snapshot.nodes.length / 4;
  };
  for (const variant of PLAIN_VARIANTS) await play(variant);
  if (work >= WORK_FOR_TRIALS) return trials;
  for (const variant of SCORING_VARIANTS) if (work < WORK_FOR_TRIALS) await play(variant);
  work = 0;
  for (const race of racesAfter(trials, scene)) {
    for (const variant of PLAIN_VARIANTS) if (work < WORK_FOR_TRIALS) await play(variant, race);
  }
  return trials;
}
