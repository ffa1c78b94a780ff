// Python, away from the page, so that the page can stop it.

const FOLDER = new URL("python/", import.meta.url);
const START = `
import os, sys
sys.path.insert(0, "/course/lib")
os.makedirs("/course/own", exist_ok=True)
os.chdir("/course/own")
sys.path.insert(0, "")
from vi_helpers.book.in_browser import scipy_stand_in
scipy_stand_in.install()
from vi_helpers.book.in_browser.tasks import respond
respond`;

async function download(name, options) {
  const response = await fetch(new URL(name, FOLDER), options);
  if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

/**
 * By their parts' names. They are kept here, since a browser's usual cache drops a large file, and
 * each new upload of the site puts that cache out of date. A page without HTTPS has only that one.
 */
async function filesIn(index) {
  const kept = await self.caches?.open(FOLDER.href).catch(() => null);
  const names = Object.values(index).map(({ name }) => name);
  for (const request of (await kept?.keys()) ?? []) {
    if (!names.some((name) => request.url.endsWith(name))) kept.delete(request);
  }

  async function file([part, { name, integrity }]) {
    const earlier = await kept?.match(new URL(name, FOLDER));
    if (earlier) return [part, await earlier.arrayBuffer()];
    const bytes = await download(name, { integrity });
    await kept?.put(new URL(name, FOLDER), new Response(bytes)).catch(() => {}); // it may be full
    return [part, bytes];
  }

  return Object.fromEntries(await Promise.all(Object.entries(index).map(file)));
}

// Pyodide waits for ever if one of its own downloads fails, so it is given whole, tested files.
async function start() {
  const text = (bytes) => new TextDecoder().decode(bytes);
  const address = (bytes) => URL.createObjectURL(new Blob([bytes], { type: "text/javascript" }));
  const index = JSON.parse(text(await download("index.json", { cache: "no-cache" })));
  const files = await filesIn(index);
  self.fetch = async (wanted) => {
    const bytes = String(wanted).endsWith(".wasm") ? files.wasm : files.stdlib;
    return new Response(bytes, { headers: { "Content-Type": "application/wasm" } });
  };
  const { loadPyodide } = await import(address(files.loader));
  const pyodide = await loadPyodide({
    indexURL: FOLDER.href,
    lockFileContents: text(files.lock),
    createPyodideModule: (await import(address(files.runtime))).default,
    jsglobals: {},
  });
  pyodide.unpackArchive(files.course, "xztar", { extractDir: "/course" });
  return pyodide.runPython(START);
}

try {
  const respond = await start();
  self.onmessage = ({ data }) => {
    try {
      postMessage({ reply: respond(data) });
    } catch (error) {
      postMessage({ failure: String(error.message).trim().split("\n").at(-1) });
    }
  };
  postMessage({ reply: "null" });
} catch (error) {
  postMessage({ failure: error.message });
}
