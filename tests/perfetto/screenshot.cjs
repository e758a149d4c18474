// Opens a trace in the real Perfetto UI, headless, and saves a picture of it.
// The browser reaches only this script's own server. `screenshot` sets the variables used here.
/* global window */
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { once } = require("node:events");
const { parseArgs } = require("node:util");
const { chromium } = require("playwright-core");

const USAGE = `usage: screenshot TRACE OUT.png [OPTION...]
  --select GLOB   select the first slice of this name, so that its arguments show
  --nth N         select the Nth such slice instead, counting from 0
  --zoom FACTOR   show a span of so many times the selected slice's duration
  --expand        expand every group of tracks
  --size WxH      the window's size (default 1600x1200)`;

const OPTIONS = {
  select: { type: "string" },
  nth: { type: "string", default: "0" },
  zoom: { type: "string" },
  expand: { type: "boolean" },
  size: { type: "string", default: "1600x1200" },
  help: { type: "boolean" },
};

const CONTENT_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

const OFFLINE_BROWSER_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const LOAD_LIMIT_MS = 300_000;
const TIMELINE_SHARE_OF_HEIGHT = 0.35;

// Serves the UI, and the trace as /trace.
async function serve(trace) {
  const server = http.createServer((request, response) => {
    const name = new URL(request.url, "http://127.0.0.1").pathname;
    const uiFile = path.join(process.env.PERFETTO_UI, name === "/" ? "index.html" : name);
    const file = name === "/trace" ? trace : uiFile;
    const status = fs.statSync(file, { throwIfNoEntry: false });
    if (!status?.isFile()) {
      response.writeHead(404).end();
      return;
    }
    response.writeHead(200, {
      "Content-Length": status.size,
      "Content-Type": CONTENT_TYPES[path.extname(file)] ?? "application/octet-stream",
    });
    fs.createReadStream(file).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return `http://127.0.0.1:${server.address().port}`;
}

async function openTrace(browser, origin, size) {
  const [width, height] = size.split("x").map(Number);
  const context = await browser.newContext({ viewport: { width, height }, serviceWorkers: "block" });
  // The UI otherwise probes a local port and its makers' hosts.
  await context.route(
    (url) => url.origin !== origin,
    (route) => route.abort(),
  );
  await context.routeWebSocket(/./, (socket) => socket.close());
  await context.addInitScript(() => {
    window.localStorage.setItem("cookieAck", "true");
    // `waitForPerfettoIdle` relies on this callback, which a headless browser may never make.
    window.requestIdleCallback = (callback) => window.setTimeout(callback);
  });
  const page = await context.newPage();
  await page.goto(`${origin}/#!/?url=${origin}/trace&hideSidebar=true`);
  await page.waitForSelector(".pf-track, .pf-modal-dialog", { timeout: LOAD_LIMIT_MS });
  const dialog = await page.$(".pf-modal-dialog");
  if (dialog) {
    throw new Error(`the UI says: ${await dialog.innerText()}`);
  }
  await page.evaluate(() => window.waitForPerfettoIdle());
  return page;
}

// The arguments are at the bottom of the details panel, which starts too low to show them.
async function raiseDetailsPanel(page) {
  const handle = await page.locator(".pf-split-panel__handle").boundingBox();
  const middle = handle.x + handle.width / 2;
  await page.mouse.move(middle, handle.y + handle.height / 2);
  await page.mouse.down();
  await page.mouse.move(middle, page.viewportSize().height * TIMELINE_SHARE_OF_HEIGHT);
  await page.mouse.up();
  await page.evaluate(async () => {
    await window.waitForPerfettoIdle();
    const { selection } = window.app.trace.selection;
    window.app.trace.scrollTo({ track: { uri: selection.trackUri, expandGroup: true } });
    await window.waitForPerfettoIdle();
  });
}

// Runs in the page.
async function arrange({ expand, select, nth, zoom }) {
  const trace = window.app.trace;
  if (expand) {
    trace.commands.runCommand("dev.perfetto.ExpandAllGroups");
  }
  if (select !== undefined) {
    const found = await trace.engine.query(
      `select id, ts, dur from slice where name glob '${select.replaceAll("'", "''")}'
       order by ts limit 1 offset ${Number(nth)}`,
    );
    if (found.numRows() === 0) {
      throw new Error(`no slice number ${nth} is named ${select}`);
    }
    const { id, ts, dur } = found.firstRow({ id: 0, ts: 0n, dur: 0n });
    trace.selection.selectSqlEvent("slice", id, { scrollToSelection: true, switchToCurrentSelectionTab: true });
    await window.waitForPerfettoIdle();
    if (zoom !== undefined) {
      const margin = BigInt(Math.ceil((Math.max(Number(dur), 1) * (Number(zoom) - 1)) / 2));
      trace.timeline.setViewportTime(ts - margin, ts + dur + margin);
    }
  }
  trace.raf.scheduleFullRedraw();
  await window.waitForPerfettoIdle();
}

async function main() {
  const { values: options, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (options.help) {
    console.log(USAGE);
    return;
  }
  if (positionals.length !== 2) {
    throw new Error(`expected a trace and a picture\n${USAGE}`);
  }
  const [trace, picture] = positionals;
  fs.accessSync(trace);
  await using browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: OFFLINE_BROWSER_FLAGS,
  });
  const page = await openTrace(browser, await serve(trace), options.size);
  await page.evaluate(arrange, { ...options });
  if (options.select !== undefined) {
    await raiseDetailsPanel(page);
  }
  await page.screenshot({ path: picture });
}

main().catch((error) => {
  console.error(`screenshot: ${error.message}`);
  process.exitCode = 2;
});
