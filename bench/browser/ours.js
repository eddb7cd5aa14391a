// Times the playground's default run.

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{at: number, kind: string, progress?: {phase: string, done: number, total: number}}} Mark */

const TIMEOUT = 1_800_000;

/**
 * Runs in the page before Run is clicked. Notes when the click, each event and the end arrive.
 * @returns {void}
 */
function keepMarks() {
  window.marks = [];
  const mark = (kind, progress) => window.marks.push({ at: performance.now(), kind, progress });
  const main = document.querySelector("main");
  new MutationObserver(() => main.dataset.phase === "done" && mark("done")).observe(main, { attributeFilter: ["data-phase"] });
  addEventListener("click", () => mark("click"), { capture: true, once: true });
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", ({ data: { event } }) => event && mark(Object.keys(event)[0], event.progress));
    }
  };
}

/**
 * Clicks Run and waits for a phase.
 * @param {Page} page
 * @param {string} phase
 * @returns {Promise<void>}
 */
async function runUntil(page, phase) {
  const run = page.getByRole("button", { name: "Run", exact: true });
  await run.waitFor();
  await page.evaluate(keepMarks);
  await run.click();
  const main = await page.waitForSelector(`main:is([data-source=live][data-phase=${phase}], [data-phase=failed])`, { timeout: TIMEOUT });
  if ((await main.getAttribute("data-phase")) === "failed") {
    throw new Error(`The page's run failed: ${await page.getByRole("alert").innerText()}`);
  }
}

/**
 * Runs until the files are cached. Closing the page ends the run.
 * @param {Page} page
 * @returns {Promise<void>}
 */
export const warmOurs = (page) => runUntil(page, "encoding");

/**
 * One whole run, in seconds. Encoding lasts until the first clustering has all of its vectors,
 * less any pre-training in between.
 * @param {Page} page
 * @returns {Promise<{device: string, times: {first_points: number, done: number, encoding: number}}>}
 */
export async function timeOurs(page) {
  await runUntil(page, "done");
  /** @type {Mark[]} */
  const marks = await page.evaluate(() => window.marks);
  const first = (...kinds) => marks.find(({ kind }) => kinds.includes(kind));
  const early = marks.slice(0, marks.indexOf(first("labelled")));
  const start = early.find(({ progress }) => progress?.phase === "encoding" && progress.total > 0);
  const end = early.findLast(({ progress }) => progress?.phase === "labelling" && progress.done === progress.total);
  if (!start || !end) throw new Error("The page's run did not report encoding any sentences.");
  const seconds = (from, to) => (to.at - from.at) / 1000;
  const steps = early.filter(({ progress }) => progress?.phase === "pretraining");
  const pretraining = steps.length ? seconds(steps[0], steps.at(-1)) : 0;
  return {
    device: (await page.locator("#device").innerText()).trim(),
    times: {
      first_points: seconds(first("click"), first("sketch", "labelled")),
      done: seconds(first("click"), first("done")),
      encoding: seconds(start, end) - pretraining,
    },
  };
}
