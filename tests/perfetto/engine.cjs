// Runs the Perfetto UI's own Wasm trace processor under Node, with its RPC on stdin and stdout.
// usage: node engine.cjs FOLDER_OF_ENGINE_BUNDLE
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const folder = process.argv[2];

// The bundle fetches its Wasm module with a synchronous request.
class XMLHttpRequest {
  open(_method, url) {
    this.file = path.join(folder, path.basename(url));
  }
  send() {
    this.response = fs.readFileSync(this.file);
  }
}

// The globals of a web worker, as far as the bundle uses them.
const worker = {
  XMLHttpRequest,
  WorkerGlobalScope: class {},
  URL,
  TextDecoder,
  Uint8Array,
  performance,
  crypto,
  setTimeout,
  console: { log: console.error, warn: console.error, error: console.error },
  location: { href: "file:///engine_bundle.js" },
};
worker.self = worker;
vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

const port = { postMessage: (bytes) => process.stdout.write(bytes) };
worker.onmessage({ data: port });
setImmediate(() => process.stdin.on("data", (data) => port.onmessage({ data })));
