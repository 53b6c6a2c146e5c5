import type { Locator, Page } from '@playwright/test';
import { join } from 'node:path';

/** Saves a picture of the page, or of a part of it, when SCREENSHOTS names a folder. */
export async function savePicture(page: Page, name: string, part: Page | Locator = page) {
  if (!process.env.SCREENSHOTS) return;
  await page.mouse.move(100, 700);
  await page.waitForTimeout(500);
  await part.screenshot({
    path: join(process.env.SCREENSHOTS, `${name}.png`),
    animations: 'disabled',
  });
}
