import { expect, type Page } from '@playwright/test';
import axe from 'axe-core';
import { isCampaign } from '../support/sweep';
import { savePicture } from './pictures';
import type { AppWindow } from './window';

const SIZES = { usual: [1360, 860], smallest: [820, 540] } as const;

async function resize({ app, page }: AppWindow, size: keyof typeof SIZES) {
  const [width, height] = SIZES[size];
  await app.evaluate(
    ({ BrowserWindow }, bounds) => BrowserWindow.getAllWindows()[0].setBounds(bounds),
    { width, height },
  );
  await page.waitForFunction(
    `outerWidth === ${width} && outerWidth - innerWidth < 50 && innerWidth <= outerWidth`,
  );
}

async function graveViolations(page: Page) {
  if (!(await page.evaluate('"axe" in globalThis'))) await page.evaluate(axe.source);
  // Behind a dialog lies a view that has had its own audit.
  const { violations } = await page.evaluate<axe.AxeResults>(
    `axe.run(document.querySelector('[aria-modal="true"]') ?? document, { resultTypes: ['violations'] })
      .then(({ violations }) => ({ violations }))`,
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`),
    );
}

const LOOKS = { dark: 'smallest', light: 'usual' } as const;

async function show(window: AppWindow, colorScheme: keyof typeof LOOKS) {
  const { page } = window;
  await page.emulateMedia({ colorScheme });
  await resize(window, LOOKS[colorScheme]);
  await expect(page.locator('[aria-busy="true"]:visible')).toHaveCount(0);
  // What observes sizes hears of a change only with the next frame.
  await page.evaluate(
    'new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))',
  );
}

/**
 * Runs all of axe's default rules on what is on screen: in the light theme at the usual size, and
 * in the dark theme at the smallest, where more of it scrolls. Outside a campaign, each screen is
 * audited in one of the two, which its name picks.
 */
export async function audit(window: AppWindow, name: string) {
  const { page } = window;
  const wantsBoth = isCampaign || Boolean(process.env.SCREENSHOTS);
  const picked = name.length % 2 === 0 ? 'dark' : 'light';
  for (const colorScheme of ['dark', 'light'] as const) {
    const isAudited = wantsBoth || colorScheme === picked;
    // The journey goes on in the light theme.
    if (isAudited || colorScheme === 'light') await show(window, colorScheme);
    if (!isAudited) continue;
    await savePicture(page, colorScheme === 'light' ? name : `${name}-dark`);
    expect.soft(await graveViolations(page), `${name}, ${colorScheme}`).toEqual([]);
  }
}
