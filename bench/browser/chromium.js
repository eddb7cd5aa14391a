// Starts Chromium, and makes sure that its GPU is a real one.

import { chromium } from "playwright-core";

// Headless Chromium on Linux reaches a GPU through Vulkan.
const VULKAN_FLAGS = ["--enable-features=Vulkan", "--use-angle=vulkan", "--disable-vulkan-surface"];
const GPU_FLAGS = ["--enable-gpu", "--enable-unsafe-webgpu", ...(process.platform === "linux" ? VULKAN_FLAGS : [])];

/**
 * A context whose caches lie on disk, as a user's do. Its temporary profile goes when it is closed.
 * @param {string} executablePath
 * @param {"cpu" | "gpu"} device
 * @returns {Promise<import("playwright-core").BrowserContext>}
 */
export function launch(executablePath, device) {
  const args = device === "gpu" ? GPU_FLAGS : ["--disable-gpu"];
  return chromium.launchPersistentContext("", { executablePath, args, viewport: { width: 1440, height: 900 } });
}

/**
 * Opens `url` for `work` alone, so that no other page competes with it.
 * @template T
 * @param {import("playwright-core").BrowserContext} context
 * @param {string} url
 * @param {(page: import("playwright-core").Page) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withPage(context, url, work) {
  const page = await context.newPage();
  try {
    await page.goto(url);
    return await work(page);
  } finally {
    await page.close();
  }
}

/**
 * Throws unless the adapter that both sides would take is hardware.
 * @param {import("playwright-core").Page} page
 * @returns {Promise<void>}
 */
export async function requireRealGpu(page) {
  const adapter = await page.evaluate(async () => {
    // With Vulkan asked for and no GPU, the request may never be answered.
    const timeout = new Promise((giveUp) => setTimeout(giveUp, 20_000));
    const adapter = await Promise.race([navigator.gpu?.requestAdapter({ powerPreference: "high-performance" }), timeout]);
    if (!adapter) return null;
    const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
    return { name: [vendor, architecture, description].join(" ").trim(), fallback: isFallbackAdapter ?? adapter.isFallbackAdapter };
  });
  if (!adapter) throw new Error("Chromium offers no WebGPU adapter. Use --device cpu.");
  if (adapter.fallback || /swiftshader|llvmpipe|lavapipe|software|basic render|\bwarp\b/i.test(adapter.name)) {
    throw new Error(`Chromium offers only a software adapter (${adapter.name}), whose time is not a GPU's. Use --device cpu.`);
  }
}
