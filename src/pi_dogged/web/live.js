// Keeps the page current from the server's events, and sends what its buttons ask for.

const RETRY_MS = 1000;
const SILENCE_MS = 30_000; // The server speaks at least every 20 s.
const GRACE_MS = 1500; // For the page to catch up with an acknowledgement.
const byId = (id) => document.getElementById(id);

let events;
let timer;
let heard = new Date();
let isSending = false;
let askedAgain = { key: "", times: 0 };

// The token is kept for this origin alone, port and all, and goes in the address of each request that the script makes.
const address = new URL(location.href);
if (address.searchParams.has("token") && !byId("part-locked")) localStorage.token = address.searchParams.get("token");
address.searchParams.delete("token");
history.replaceState(null, "", address);

function withToken(path) {
  const url = new URL(path, location.href);
  url.searchParams.set("token", localStorage.token ?? "");
  return url;
}

// It blocks, so that the page is whole before the browser restores its scroll position or looks for an anchor.
function unlock() {
  const request = new XMLHttpRequest();
  request.open("GET", withToken(location.href), false);
  request.send();
  const page = new DOMParser().parseFromString(request.responseText, "text/html");
  document.title = page.title;
  document.body.replaceChildren(...page.body.childNodes);
}

// What the reader has opened, typed or been told is theirs, and no update touches it.
const callbacks = {
  beforeAttributeUpdated: (name) => name !== "open" && name !== "tabindex",
  beforeNodeMorphed: (old, fresh) => {
    if (old.tagName === "LI" && old.isEqualNode(fresh)) return false; // A list may have a thousand.
    if (old.matches?.(".log") && old.id === fresh.id) return growLog(old, fresh);
    if (!old.hasAttribute?.("data-keep") || old.id !== fresh.id) return true;
    if (fresh.placeholder) old.placeholder = fresh.placeholder;
    return false;
  },
};

const logs = () => [...document.querySelectorAll(".log")];

const isScrolledUp = (log) => log.scrollHeight - log.scrollTop - log.clientHeight > 8;

// The server sends only a log's last blocks. A reader who has scrolled up keeps the earlier ones.
function growLog(log, fresh) {
  const [first] = fresh.children;
  const keepsEarlier = isScrolledUp(log);
  for (const block of [...fresh.children]) {
    const known = log.querySelector(`[data-block="${block.dataset.block}"]`);
    if (!known) log.append(block.cloneNode(true));
    else if (known.textContent !== block.textContent) known.textContent = block.textContent;
  }
  while (!keepsEarlier && first && +log.firstChild.dataset.block < +first.dataset.block) log.firstChild.remove();
  return false;
}

// An acknowledgement is for things as they stood when it was given.
function dropStaleAnswers() {
  for (const output of document.querySelectorAll("output[data-mark]")) {
    if (output.dataset.mark === output.form.dataset.mark || Date.now() < output.dataset.until) continue;
    tell(output, "", "");
    delete output.dataset.mark;
  }
}

// If what has the focus goes, the nearest control takes it, so that the keyboard does not start again from the top.
function keepingFocus(change) {
  const focused = document.activeElement;
  const item = focused.closest("li");
  const near = [focused.form, item?.nextElementSibling, item?.previousElementSibling, focused.closest("details")];
  near.push(focused.closest("[popover]"), focused.closest("main > div"), document.querySelector("main"));
  change();
  if (focused === document.body || (focused.isConnected && focused.getClientRects().length > 0)) return;
  const place = near.find((each) => each?.isConnected && each.getClientRects().length > 0 && each.textContent.trim());
  const control = place?.matches("form, li") && place.querySelector("button");
  if (place && !control) place.tabIndex = -1;
  (control || place)?.focus({ preventScroll: true });
}

function followLogs(but = []) {
  for (const log of logs()) if (!but.includes(log)) log.scrollTop = log.scrollHeight;
}

function apply({ title, problem, ...parts }) {
  const scrolledUp = logs().filter(isScrolledUp);
  const sheet = document.querySelector(":popover-open");
  keepingFocus(() => {
    for (const [name, html] of Object.entries(parts)) {
      Idiomorph.morph(byId(`part-${name}`), html, { morphStyle: "innerHTML", callbacks });
    }
  });
  dropStaleAnswers();
  followLogs(scrolledUp);
  if (sheet && !document.querySelector(":popover-open")) byId(sheet.id)?.showPopover();
  if (title !== undefined) document.title = title;
  if (problem !== undefined) byId("problem").textContent = problem;
}

function tell(element, text, tone) {
  element.textContent = text;
  element.className = tone;
}

function disconnect() {
  events?.close();
  clearTimeout(timer);
}

// A browser allows a host six connections, so a hidden tab gives its own up.
function connect() {
  disconnect();
  if (document.hidden || !byId("connection") || byId("part-locked")) return;
  events = new EventSource(withToken(location.href));
  events.onerror = lose;
  events.onmessage = ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(lose, SILENCE_MS);
    heard = new Date();
    tell(byId("connection"), "Live", "passed");
    apply(JSON.parse(data));
  };
}

function lose() {
  const wasRefused = events.readyState === EventSource.CLOSED;
  disconnect();
  timer = setTimeout(connect, RETRY_MS);
  const time = heard.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const text = wasRefused
    ? "The server no longer accepts this page. Open the address that dogged serve printed."
    : `The server cannot be reached. This is how things stood at ${time}. The page catches up when it is back.`;
  tell(byId("connection"), "Offline", "ended");
  if (byId("problem").textContent !== text) byId("problem").textContent = text;
}

function goInPlace(address) {
  history.pushState(null, "", address);
  connect();
}

const post = (path, press) => fetch(withToken(path), { method: "POST", body: JSON.stringify(press) });

async function press(form, action) {
  if (isSending) return;
  const [message, output] = [form.querySelector("textarea"), form.querySelector("output")];
  const typed = ["say", "resume", "reply"].includes(action) ? (message?.value ?? "") : "";
  const key = `${form.id} ${action}`;
  const confirmed = askedAgain.key === key && output.textContent ? askedAgain.times : 0;
  isSending = true;
  delete output.dataset.mark;
  const mayBeSlow = ["resume", "reply", "drop"].includes(action);
  tell(output, mayBeSlow ? "One moment, or minutes if a folder has to be set up…" : "Waiting for an answer…", "");
  try {
    const limits = Object.fromEntries(new FormData(form));
    const response = await post(form.action, { action, text: typed.toWellFormed(), limits, confirmed });
    tell(output, await response.text(), response.ok ? "passed" : "ended");
    askedAgain = { key, times: response.status === 428 ? confirmed + 1 : 0 };
    output.dataset.mark = response.headers.get("dogged-mark") ?? form.dataset.mark;
    output.dataset.until = Date.now() + GRACE_MS;
    setTimeout(dropStaleAnswers, GRACE_MS + 50);
    if (response.ok && typed) message.value = message.value.replace(typed, "");
  } catch {
    tell(output, "No answer, as the server cannot be reached.", "ended");
  }
  isSending = false;
}

async function dismiss({ dataset, value }) {
  const path = `/inbox/${encodeURIComponent(dataset.dismiss)}`;
  const response = await post(path, { action: "dismiss", text: value }).catch(() => undefined);
  if (response && !response.ok) byId("problem").textContent = await response.text();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.matches(".compose")) press(event.target, event.submitter.value);
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea") && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    event.target.form.querySelector(".main")?.click();
  }
});

document.addEventListener("change", ({ target: { form } }) => {
  if (form?.id !== "filters") return;
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  goInPlace(query ? `/?${query}` : "/");
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-dismiss]")) dismiss(event.target);
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goInPlace(link.getAttribute("href"));
});

document.addEventListener("visibilitychange", connect);
addEventListener("popstate", connect);
addEventListener("pagehide", disconnect);
addEventListener("pageshow", connect);
if (byId("part-locked") && localStorage.token) unlock();
followLogs();
