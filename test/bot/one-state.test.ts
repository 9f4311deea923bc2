import fc from 'fast-check';
import { expect, test } from 'vitest';
import { displayProblems, textOf } from '../support/slack/stand-in.js';
import { SECOND } from './alerts/timeline.js';
import { ANN, actionsOf, BOB, botWorld, mistyped, TEAM } from './world.js';

const RIGHT = 'high-mem';
const START_MS = 8 * SECOND;
const nameOf = { [ANN]: 'ann', [BOB]: 'bob' };

const who = fc.constantFrom(ANN, BOB);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ act: fc.constant('apply'), who, copy: fc.nat() }) },
  { weight: 3, arbitrary: fc.record({ act: fc.constant('undo'), who, copy: fc.nat() }) },
  {
    weight: 2,
    arbitrary: fc.record({
      act: fc.constant('ask'),
      who,
      text: fc.constantFrom('shop/api', 'its pod', 'shop/api --private'),
    }),
  },
  fc.record({ act: fc.constant('edit'), pool: fc.constantFrom('highmem', 'high_mem', RIGHT) }),
  fc.record({ act: fc.constant('restart') }),
);

/** Plays the steps, and after each holds every message that the bot keeps current against what really happened. */
async function play(steps, seen) {
  const world = botWorld({ startMs: START_MS });
  const edit = (pool) => world.put(mistyped('shop/api', { replicas: 3, nodeSelector: { pool } }));
  /** Every version of every message, as someone's phone may still show it. */
  const copies = new Map();
  /** The last click that changed the cluster, and what the selector was before the last fix. */
  let last;
  let fixedFrom;
  const isFixed = () => last?.act === 'apply' && world.poolOf('api') === RIGHT;
  const currentMessages = () => {
    const parents = [
      world.alertOn('shop/api'),
      ...world
        .top(TEAM)
        .filter(({ visibleTo }) => !visibleTo)
        .slice(-5),
    ];
    return {
      parents,
      details: world.messages.filter(
        ({ threadTs, text }) => text.startsWith('Detail') && parents.some(({ ts }) => ts === threadTs),
      ),
    };
  };

  async function click({ act, who, copy }) {
    const withButton = [...copies.values()].filter((message) => actionsOf(message).includes(`${act}_fix`));
    const clicked = withButton[copy % withButton.length];
    if (!clicked) return;
    const [before, wasFixed] = [world.poolOf('api'), isFixed()];
    const said = (await world.click(who, clicked, act)).map(textOf).join('\n');
    const isAbout = (pool) =>
      new RegExp(`[\`=]${pool}\``).test(
        textOf(clicked)
          .match(/(Fix, [^:]*|applied[^:]*):.*/g)
          ?.at(act === 'apply' ? -1 : 0) ?? '',
      ) && pool !== RIGHT;
    const shouldWork = act === 'apply' ? isAbout(before) : wasFixed && isAbout(fixedFrom);
    if (world.poolOf('api') !== before) {
      expect(act === 'apply' ? world.poolOf('api') : before).toBe(RIGHT);
      [last, fixedFrom] = [{ act, who, fresh: true }, act === 'apply' ? before : fixedFrom];
      if (shouldWork) seen.add(`${act} worked`);
    } else {
      expect(shouldWork, said).toBe(false);
      expect(said).toMatch(/^Nothing was/);
      if (act === 'apply' && wasFixed)
        expect(said).toMatch(
          last.who === who ? /(You have|\w+ has) already applied/ : `${nameOf[last.who]} has already applied`,
        );
      if (!wasFixed && before !== RIGHT) expect(said).not.toMatch(/already applied/);
      seen.add(`${act} refused`);
    }
  }

  function checkWhileStarting() {
    for (const message of currentMessages().parents) {
      expect(textOf(message)).toContain(`<@${last.who}> applied`);
      const present = textOf(message).replace(/^The cause was: .*$/m, '');
      expect(present).not.toMatch(/red_circle|Pending|stuck too|waiting is right/);
      expect(actionsOf(message)).not.toContain('apply_fix');
    }
    seen.add('starting');
  }

  function checkSettled() {
    const pool = world.poolOf('api');
    const { parents, details } = currentMessages();
    for (const message of parents) {
      const [text, actions] = [textOf(message), actionsOf(message)];
      expect(/Resolved|is not stuck/.test(text), text).toBe(pool === RIGHT);
      expect(actions.includes('undo_fix'), text).toBe(isFixed());
      expect(actions.includes('apply_fix'), text).toBe(pool !== RIGHT);
      expect(text).not.toContain('are starting');
      if (pool !== RIGHT) expect(text).toContain(`- pool: ${pool}`);
      if (isFixed()) expect(text).toContain(`<@${last.who}> applied`);
      if (last?.act === 'undo' && pool !== RIGHT) expect(text).toContain(`<@${last.who}> undid`);
    }
    for (const detail of details) {
      const commands = textOf(detail).match(/kubectl .*/g) ?? [];
      if (pool === RIGHT) expect([commands, actionsOf(detail)]).toEqual([[], []]);
      for (const command of commands.filter((one) => one.includes('patch')))
        expect(command).toContain(`"value":"${pool}"`);
    }
    expect(world.messages.flatMap(displayProblems)).toEqual([]);
    expect(world.errors).toEqual([]);
  }

  edit('highmem');
  await world.pass(15 * SECOND);
  for (const next of steps) {
    for (const message of world.messages)
      copies.set(JSON.stringify(message.blocks) + message.ts, structuredClone(message));
    if (next.act === 'ask')
      await world.ask(next.who, next.text === 'its pod' ? `shop/${world.pendingPods()[0]?.name ?? 'api'}` : next.text);
    else if (next.act === 'edit' && next.pool !== world.poolOf('api')) edit(next.pool);
    else if (next.act === 'restart') world.restart();
    else if (next.act !== 'edit') await click(next);
    if (last?.fresh && last.act === 'apply') {
      await world.pass(SECOND);
      checkWhileStarting();
    }
    if (last) last.fresh = false;
    await world.pass(40 * SECOND);
    checkSettled();
  }
}

test('through random clicks from any copy, undos, edits and restarts, no current message states something false', async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 14 }), (steps) => play(steps, seen));
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 15),
    numRuns: Number(process.env.RUNS ?? 10),
    endOnFailure: true,
  });
  expect([...seen].sort()).toEqual(['apply refused', 'apply worked', 'starting', 'undo refused', 'undo worked']);
}, 300_000);
