// Preloaded into every Node of a check, it logs what node:test, jest, vitest and mocha do. Adding a reporter instead
// would displace the project's own. It only watches, unless the run is one of ours on another tree, and has a selection.
const { existsSync, openSync, readFileSync, writeSync } = require("node:fs");
const { relative, resolve } = require("node:path");
const Module = require("node:module");

const { DOGGED_PROBES: scratch, DOGGED_PROBES_ROOT: root } = process.env;
const { stringify } = JSON;
const script = process.argv[1] ?? "";
let file;

// The probes leave the environment, so that runners which the tests call are left alone.
function begin(runner) {
  if (file !== undefined) return;
  file = openSync(`${scratch}/logs/${Date.now()}000000-${process.pid}`, "a", 0o600);
  add("runner", "", runner);
  const ours = { PYTHONPATH: [`${scratch}/python`, ":"], NODE_OPTIONS: [`--require "${scratch}/node_modules/probe.cjs"`, " "] };
  for (const [name, [part, gap]] of Object.entries(ours)) {
    const value = process.env[name] ?? part;
    if (value === part) delete process.env[name];
    else process.env[name] = value.replace(part + gap, "").replace(gap + part, "");
  }
  delete process.env.DOGGED_PROBES;
  delete process.env.DOGGED_PROBES_ROOT;
}

function add(...fields) {
  const [kind, place = "", name = ""] = fields.map((text) => Buffer.from(text.slice(0, 1000)).toString());
  writeSync(file, `${stringify([kind, place, name])}\n`);
}

function addTest(kind, path, titles = []) {
  const place = path ? relative(root, resolve(path)) : "";
  add(kind, place, titles.length ? `${place}::${titles.join(" > ")}` : place);
}

const selection = (name) =>
  existsSync(`${scratch}/${name}`) ? readFileSync(`${scratch}/${name}`, "utf8").split("\n").filter(Boolean) : [];
const selectedFiles = () => selection("files").map((path) => resolve(root, path));
const isSpared = (path) => selection("spared_files").includes(relative(root, resolve(path)));
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const sparedTitles = () => selection("spared_titles").map(escaped).join("|");
const wantedNames = () => `^(?!(.* )?(${sparedTitles()})$)`;

// A fault here leaves a log with no end, and must not fail the tests.
let faulted = false;
function safely(action) {
  try {
    if (!faulted) action();
  } catch {
    faulted = true;
  }
}

function onEmit(prototype, listener) {
  const own = Object.hasOwn(prototype, "emit") && prototype.emit;
  function emit(...event) {
    safely(() => listener(this, ...event));
    return (own || Object.getPrototypeOf(prototype).emit).apply(this, event);
  }
  Object.defineProperty(prototype, "emit", { value: emit, writable: true, configurable: true });
}

// Node has read its options by now, so a file with tests to leave out is started again.
function selectNodeTests() {
  if (isSpared(script)) process.exit(0);
  const option = "--test-skip-pattern";
  const hasOption = process.versions.node.localeCompare("22.1", "en", { numeric: true }) > 0;
  if (!sparedTitles() || !hasOption || process.execArgv.includes(option)) return;
  const words = [option, `^(${sparedTitles()})$`, ...process.execArgv, ...process.argv.slice(1)];
  process.exit(require("node:child_process").spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
}

function watchNodeTest(isTestFile) {
  const titles = [];
  let [stream, tests, failures, planned, drained] = [undefined, 0, 0, false, false];
  if (isTestFile) selectNodeTests();
  if (isTestFile) begin("node:test");
  onEmit(require("node:stream").Readable.prototype, (emitter, event, data) => {
    if (typeof event !== "string" || !event.startsWith("test:") || emitter.constructor.name !== "TestsStream") return;
    if (emitter.readableFlowing === null && event.endsWith("queue")) return; // Tests that are filtered out have their own.
    stream ??= emitter;
    if (emitter !== stream) return;
    begin("node:test");
    if (event === "test:start") titles[data.nesting] = data.name;
    if (event === "test:plan" && data.nesting === 0) planned = true;
    if (event !== "test:pass" && event !== "test:fail") return;
    const failed = event === "test:fail";
    const path = script || data.file;
    if (data.details?.type === "suite") {
      if (failed && data.details.error?.failureType !== "subtestsFailed") addTest("unloaded", path);
      return;
    }
    // A runner of many files reports one that ran no tests as a test, even if it only called process.exit(0).
    if (data.file === resolve(data.name)) return failed && addTest("unloaded", data.file);
    const outcome = (data.skip ?? data.todo ?? false) !== false ? "skipped" : failed ? "failed" : "passed";
    tests += 1;
    failures += outcome === "failed";
    addTest(outcome, isTestFile ? path : (data.file ?? path), [...titles.slice(0, data.nesting), data.name]);
  });
  process.once("beforeExit", () => {
    drained = true;
  });
  process.once("exit", (code) =>
    safely(() => {
      if (file === undefined) return;
      // A file of plain assertions is one test, if it ran to its end and did not just call process.exit().
      if (script && !tests && (code || (drained && !stream))) addTest(code ? "unloaded" : "passed", script);
      if (tests ? planned && (failures || !code) : drained || code) add("end");
    }),
  );
}

function selectMochaTests(runner) {
  const [files, titles] = [new Set(selection("spared_files")), new Set(selection("spared_titles"))];
  const prune = (suite) => {
    suite.tests = suite.tests.filter((test) => !files.has(relative(root, test.file ?? "")) && !titles.has(test.title));
    suite.suites.forEach(prune);
  };
  prune(runner.suite);
  runner.total = runner.grepTotal(runner.suite);
}

function watchMocha() {
  let [main, finished] = [undefined, 0];
  const outcomes = { pass: "passed", fail: "failed", pending: "skipped" };
  // It begins with the first file: given options for Node, this process only starts another, which needs the probe.
  onEmit(require("node:events").prototype, (runner, event, test) => {
    if (event === "pre-require" || (event === "start" && runner.suite)) begin("mocha");
    if (event === "start" && runner.suite && /Runner$/.test(runner.constructor.name)) main ??= runner;
    if (runner !== main) return;
    if (event === "start" && selectedFiles().length) selectMochaTests(runner);
    if (event === "end" && finished >= runner.total && !(runner.failures && runner.suite.bail())) add("end");
    if (!Object.hasOwn(outcomes, event)) return;
    if (test.type === "hook") return addTest("unloaded", test.file ?? test.parent?.file);
    finished += 1;
    addTest(outcomes[event], test.file, [test.fullTitle()]);
  });
}

function selectJestTests(argv) {
  Object.assign(argv, { _: selectedFiles().map((path) => `${escaped(path)}$`), passWithNoTests: true });
  if (sparedTitles()) argv.testNamePattern ??= wantedNames();
}

function watchJest() {
  const load = Module._load;
  const logResults = ({ results }) => {
    for (const { testFilePath, testExecError, testResults } of results.testResults) {
      if (testExecError) addTest("unloaded", testFilePath);
      for (const { status, ancestorTitles, title } of testResults) {
        addTest(["passed", "failed"].includes(status) ? status : "skipped", testFilePath, [...ancestorTitles, title]);
      }
    }
    if (!results.wasInterrupted && results.testResults.length >= results.numTotalTestSuites) add("end");
  };
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core") return loaded;
    const runCLI = async (...options) => {
      safely(() => begin("jest"));
      safely(() => selectedFiles().length && selectJestTests(options[0]));
      const outcome = await loaded.runCLI(...options);
      safely(() => logResults(outcome));
      return outcome;
    };
    return Object.create(loaded, { runCLI: { value: runCLI, enumerable: true } });
  };
}

function logVitestTask(task, path, titles) {
  const state = task.result?.state;
  if (!task.tasks) return addTest({ pass: "passed", fail: "failed" }[state] ?? "skipped", path, titles);
  if (task.result?.errors?.length) addTest("unloaded", path);
  for (const child of task.tasks) logVitestTask(child, path, [...titles, child.name]);
}

function selectVitestTests(vitest) {
  vitest.config.passWithNoTests = true;
  if (sparedTitles() && !vitest.config.testNamePattern) vitest.configOverride.testNamePattern = RegExp(wantedNames());
  return [selectedFiles()];
}

// vitest is an ES module, so its class is reached by a line added as it loads.
function watchVitest() {
  globalThis[Symbol.for("dogged.vitest")] = ({ prototype }) => {
    const { start } = prototype;
    prototype.start = async function (...options) {
      safely(() => begin("vitest"));
      safely(() => {
        if (selectedFiles().length) options = selectVitestTests(this);
      });
      const outcome = await start.apply(this, options);
      safely(() => {
        const files = this.state.getFiles();
        for (const each of files) logVitestTask(each, each.filepath, each.projectName ? [each.projectName] : []);
        const bailed = this.config.bail && files.some((each) => each.result?.state === "fail");
        if (!bailed && !this.state.getUnhandledErrors().length) add("end");
      });
      return outcome;
    };
  };
  const marked = (url, loaded) =>
    url.includes("/vitest/dist/") && /^(class Vitest|var Vitest = class) \{/m.test(loaded.source ?? "")
      ? { ...loaded, source: `${loaded.source}\n;globalThis[Symbol.for("dogged.vitest")]?.(Vitest);` }
      : loaded;
  const hooks = `export const load = async (url, context, next) => (${marked})(url, await next(url, context));`;
  if (Module.registerHooks) Module.registerHooks({ load: (url, context, next) => marked(url, next(url, context)) });
  else Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
}

function watch() {
  const flags = process.execArgv.join(" ");
  if (process.env.NODE_TEST_CONTEXT) watchNodeTest(true);
  else if (process.execArgv.includes("--test")) /test-isolation[= ]none/.test(flags) && watchNodeTest(false);
  else if (/\/vitest(\.mjs)?$/.test(script)) watchVitest();
  else if (/\/(jest(\.js)?|react-scripts\/scripts\/test\.js)$/.test(script)) watchJest();
  else if (/\/(_?mocha(\.c?js)?|mocha\/lib\/cli\/cli(\.c?js)?)$/.test(script)) watchMocha();
  else if (/test|spec/.test(relative(root, script))) watchNodeTest(false);
}

if (scratch && require("node:worker_threads").isMainThread) safely(watch);
