// Loads and activates the built extension against a stub of the `vscode` API. Prints the duration and the files loaded.
const Module = require('node:module');

// The extension host has loaded these before any extension.
for (const name of ['child_process', 'crypto', 'fs/promises', 'http', 'https', 'os', 'timers/promises']) require(name);
setTimeout(() => {});
const packageJSON = require('../../../../package.json');

const apiStub = new Proxy(function () {}, {
  get: () => apiStub,
  set: () => true,
  apply: () => apiStub,
  construct: () => apiStub,
});
const API = ['commands', 'Disposable', 'env', 'EventEmitter', 'lm', 'StatusBarAlignment', 'window', 'workspace'];
const load = Module._load;
Module._load = (name, ...rest) =>
  name === 'vscode' ? Object.fromEntries(API.map((part) => [part, apiStub])) : load(name, ...rest);

const start = performance.now();
require(`../../../../${packageJSON.main}`).activate({
  secrets: apiStub,
  subscriptions: [],
  extension: { packageJSON },
});
console.log(JSON.stringify({ time: performance.now() - start, files: Object.keys(require.cache) }));
process.exit();
