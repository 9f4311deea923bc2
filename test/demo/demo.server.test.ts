import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { findChromium, inCi } from '../support/binaries.js';
import { startProcess, temporaryFolder } from '../support/processes.js';
import { waitFor } from '../support/wait.js';

const MAIN = fileURLToPath(new URL('main.ts', import.meta.url));
const executablePath = findChromium();
const noBrowser = !executablePath && !inCi;
if (noBrowser) console.warn('Left out the browser tests: put Chromium on PATH, or its path in CHROMIUM.');

let browser;
let demo;

async function openDemo(env = {}) {
  demo = startProcess(process.execPath, ['--import', 'tsx', MAIN, '--port=0'], { env: { ...process.env, ...env } });
  const [url] = await waitFor('the demo', () => /http:\S+/.exec(demo.output()), {
    giveUp: demo.obituary,
    timeout: 150_000,
  });
  const page = await browser.newPage({ viewport: { width: 390, height: 844 } });
  page.setDefaultTimeout(90_000);
  await page.goto(url);
  return page;
}

async function say(page, text) {
  await page.getByLabel('Message').fill(text);
  await page.keyboard.press('Enter');
}

/** Its start is on the screen, with no scrolling. */
async function expectInSight(message) {
  await message.waitFor();
  const { y } = await message.boundingBox();
  expect(y).toBeGreaterThan(0);
  expect(y).toBeLessThan(750);
}

function childrenOf(pid) {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  return table
    .map((row) => row.trim().split(/\s+/).map(Number))
    .flatMap(([child, parent]) => (parent === pid ? [child] : []));
}

function isRunning(pid) {
  return /^\s*[^\sZ]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

describe.skipIf(noBrowser)('the demo in a browser', () => {
  beforeAll(async () => {
    if (!executablePath) throw new Error('Chromium is not on PATH, and CHROMIUM is not set.');
    browser = await chromium.launch({ executablePath });
  });
  afterEach(() => demo?.kill('SIGINT'));
  afterAll(() => browser?.close());

  it('goes from an alert through a click to bound pods, lets every alert be cleared, and stops cleanly', async () => {
    const page = await openDemo();
    const alert = page.locator('#channel article', { hasText: 'shop/checkout' });
    const pods = page.locator('#pods li', { hasText: 'shop/checkout' });
    // The page redraws an alert that changes, which may swallow a click.
    await expect
      .poll(() =>
        alert
          .locator('.replies')
          .click()
          .then(() => page.url()),
      )
      .toMatch(/#\w+\/\d/);
    const apply = async () => {
      await page
        .locator('#thread')
        .getByRole('button', { name: /^Apply/ })
        .first()
        .click();
      await page.locator('#confirm button[value=yes]').click();
    };

    await page.getByLabel('You are').selectOption('developer');
    await page.reload();
    await apply();
    await page
      .locator('#modal', { hasText: /not an operator.*@platform.*kubectl/s })
      .getByRole('button')
      .click();
    expect(await pods.locator('small').allTextContents()).toEqual(['Pending', 'Pending', 'Pending']);

    await page.getByLabel('You are').selectOption('operator');
    await apply();
    await expect
      .poll(() => pods.locator('small').allTextContents())
      .toEqual(Array(3).fill(expect.stringMatching(/^Running on memory-/)));
    await alert
      .getByText(/recovered/i)
      .first()
      .waitFor();

    await page.getByLabel('Close thread').click();
    const managed = page.locator('#channel article', { hasText: 'payments/api' });
    await managed.locator('.replies').click();
    await page.locator('#thread').getByRole('button', { name: 'Open pull request' }).first().click();
    await page.getByText('clusters/prod/values.yaml').first().waitFor();
    await page.getByRole('button', { name: 'Open', exact: true }).click();

    await page.getByLabel('Close thread').click();
    const open = page.locator('#channel article', { has: page.getByRole('button', { name: 'Snooze' }) });
    const alertOn = (name) => page.locator('#channel article:not(.ephemeral)', { hasText: name });
    for (const name of ['shop/search', 'ml/trainer']) {
      await alertOn(name).getByRole('button', { name: 'Snooze' }).click();
      await page.keyboard.press('ArrowDown');
      await page.getByRole('button', { name: 'For 1 hour' }).click();
      await alertOn(name).getByText('Snoozed by').waitFor();
    }
    await say(page, '/why-pending snoozes');
    await page.locator('.ephemeral .section', { hasText: 'ml/trainer' }).getByRole('button', { name: 'Lift' }).click();
    await alertOn('ml/trainer').getByRole('button', { name: 'Snooze ▾' }).waitFor();
    expect(await alertOn('shop/search').getByText('Snoozed by').count()).toBe(1);

    for (const name of ['shop/search', 'ml/trainer', 'billing/ledger']) {
      await alertOn(name).getByRole('button', { name: 'Apply fix' }).click();
      expect(await page.locator('#confirm').textContent()).not.toContain('…');
      await page.locator('#confirm button[value=yes]').click();
    }
    await page.getByRole('button', { name: /missing image/ }).click();
    await expect.poll(() => open.count(), { timeout: 120_000 }).toBe(0);
    expect(demo.output()).toContain('export KUBECONFIG=');

    const children = childrenOf(demo.pid);
    expect(children.length).toBeGreaterThan(5);
    expect(await demo.kill('SIGINT')).toBe(0);
    await expect.poll(() => children.filter(isRunning)).toEqual([]);
  }, 400_000);

  it('serves saved clusters where no control plane can be had, and keeps what is typed as text', async () => {
    const empty = temporaryFolder('no-tools');
    const page = await openDemo({ PATH: empty.path, XDG_CACHE_HOME: empty.path });
    expect(demo.output()).toMatch(/No control plane can be had.*\n.*read-only/);
    await page.getByText('no fix can be applied').waitFor();
    await page.getByRole('button', { name: 'Channels and pods' }).click();
    await page.getByText('Pending, in drained').waitFor();
    await page.getByRole('link', { name: '# team' }).click();

    await say(page, 'hello');
    await page.getByText('Only the bot is listening').waitFor();
    expect(await page.getByLabel('Message').inputValue()).toBe('hello');
    await say(page, '/why-pending -n shop\ncheckout');
    await expectInSight(page.locator('#channel article', { hasText: 'bigmem' }).first());

    await say(page, '/why-pending all');
    const last = page.locator('#channel .section', { has: page.getByRole('button', { name: 'Explain' }) }).last();
    await last.getByRole('button').click();
    await expectInSight(
      page.locator('#channel article', { hasText: /ml\/trainer.*Asked by/s }).filter({ hasText: 'Re-check' }),
    );
    await say(page, '@why-pending <img src=x> & <!channel>');
    await page.getByText('<img src=x> & <!channel>').first().waitFor();
    expect(await page.locator('article img').count()).toBe(0);

    const fromElsewhere = await fetch(new URL('/state?as=operator', page.url()), {
      headers: { origin: 'http://other.example' },
    });
    expect(fromElsewhere.status).toBe(403);
    empty.remove();
  });
});
