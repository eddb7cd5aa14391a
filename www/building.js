// Says what `cargo xtask serve` is still building, and reloads the page when it has been built again.
// That server puts this script into the page and calls `watchBuild`. A published site does not have it.

/**
 * @typedef {object} BuildStatus
 * @property {string[]} pending The stages that are still to come. The first is being built.
 * @property {string | null} failure Why the first of them has failed, if it has.
 * @property {number} pageBuilds How often the page has been built.
 * @property {boolean} canRun Whether a live run on the CPU is possible.
 * @property {boolean} hasAllAssets Whether the last stage has added the other data and models.
 */

/**
 * What there is to say, or an empty string.
 * @param {BuildStatus} status
 * @param {BuildStatus} atLoad The status when the page was loaded.
 * @returns {string}
 */
function describeBuild({ pending: [current, ...later], failure, canRun, hasAllAssets }, atLoad) {
  if (failure) return `Building ${current} has failed: ${failure}. The terminal says more. It is tried again when a source file changes.`;
  if (!current) return hasAllAssets && !atLoad.hasAllAssets ? "Everything is built. Reload the page for the other data and models." : "";
  const next = later.length > 0 ? ` Then: ${later.join(", ")}.` : "";
  const advice = canRun ? "Live runs work already." : "A run that you start waits for the CPU worker, and then begins by itself.";
  return `Still building ${current}.${next} ${advice}`;
}

/** @param {BuildStatus} atLoad @returns {Promise<void>} */
async function watchBuild(atLoad) {
  const banner = Object.assign(document.createElement("aside"), { id: "building", className: "card row", ariaLabel: "The build" });
  banner.style.cssText = "position: fixed; z-index: 100; inset: auto 1rem 1rem auto; max-width: min(30rem, 90vw); padding: 0.7rem 1rem; flex-wrap: nowrap";
  const text = Object.assign(document.createElement("p"), { role: "status" });
  const hide = Object.assign(document.createElement("button"), { textContent: "Hide", onclick: () => banner.remove() });
  banner.append(text, hide);

  for (let status = atLoad; status.pageBuilds === atLoad.pageBuilds; ) {
    const words = describeBuild(status, atLoad);
    if (words !== text.textContent) {
      text.textContent = words;
      // The page takes the body over when it starts, so the banner stands beside it.
      if (words) document.documentElement.append(banner);
      else banner.remove();
    }
    await new Promise((resume) => setTimeout(resume, 1000));
    // While the server is away, the last status stays.
    status = await fetch("building.json").then((response) => response.json()).catch(() => status);
  }
  location.reload();
}
