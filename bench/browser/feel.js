// Times how the playground answers: Stop, and the map at 10,000 points.

import { largeRun } from "./large-run.js";

/** @typedef {import("playwright-core").Page} Page */

const POINTS = 10_000;

/**
 * Seconds from a click on Stop in the middle of the encoding until the page is idle and drawn.
 * @param {Page} page a page whose run has just reached that phase
 * @returns {Promise<number>}
 */
export function timeStop(page) {
  return page.getByRole("button", { name: "Stop", exact: true }).evaluate(async (button) => {
    const start = performance.now();
    button.click();
    do await new Promise(requestAnimationFrame);
    while (document.querySelector("main").dataset.phase !== "idle");
    return (performance.now() - start) / 1000;
  });
}

/**
 * Frames a second while the dots glide to another epoch, or the map zooms, in every frame.
 * @param {Page} page
 * @returns {Promise<number>}
 */
function frameRate(page) {
  return page.locator("canvas").evaluate(async (canvas) => {
    const [frames, start] = [240, performance.now()];
    for (let frame = 0; frame < frames; frame++) {
      if (frame % 20 === 0) document.dispatchEvent(new KeyboardEvent("keydown", { key: frame % 40 ? "l" : "j" }));
      canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: frame < frames / 2 ? -3 : 3, ctrlKey: true, clientX: 400, clientY: 400 }));
      await new Promise(requestAnimationFrame);
    }
    return (1000 * frames) / (performance.now() - start);
  });
}

/**
 * The map's frame rate on the recording, and on copies of its sentences.
 * @param {Page} page
 * @param {object} recording
 * @returns {Promise<{small_map: number, large_map: number}>}
 */
export async function timeMap(page, recording) {
  const small = await frameRate(page);
  await page.getByRole("button", { name: "Your data" }).click();
  const buffer = Buffer.from(JSON.stringify(largeRun(recording, POINTS)));
  await page.getByLabel("Choose files").setInputFiles({ name: "large.json", mimeType: "application/json", buffer });
  await page.locator("#source").getByText("large.json").waitFor();
  const large = await frameRate(page);
  // Or the next round would load it.
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByRole("button", { name: "Delete it" }).click();
  return { small_map: small, large_map: large };
}
