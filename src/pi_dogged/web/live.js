// Keeps the page current from the server's events, and sends what its buttons ask for.

const RETRY_MS = 1000;
const SILENCE_MS = 30_000; // The server speaks at least every 20 s.
const byId = (id) => document.getElementById(id);

let events;
let timer;
let heard = new Date();
let isSending = false;

// What the reader has opened, typed or been told is theirs, and no update touches it.
const callbacks = {
  beforeAttributeUpdated: (name) => name !== "open",
  beforeNodeMorphed: (old, fresh) => {
    if (!old.hasAttribute?.("data-keep")) return true;
    if (fresh.placeholder) old.placeholder = fresh.placeholder;
    return false;
  },
};

const logs = () => [...document.querySelectorAll(".log")];

function followLogs(but = []) {
  for (const log of logs()) if (!but.includes(log)) log.scrollTop = log.scrollHeight;
}

function apply({ title, problem, ...parts }) {
  const scrolledUp = logs().filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 8);
  const sheet = document.querySelector(":popover-open");
  for (const [name, html] of Object.entries(parts)) {
    Idiomorph.morph(byId(`part-${name}`), html, { morphStyle: "innerHTML", callbacks });
  }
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
  if (document.hidden) return;
  events = new EventSource(location.pathname + location.search);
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

async function press(action) {
  if (isSending) return;
  const typed = ["say", "resume"].includes(action) ? (byId("message")?.value ?? "") : "";
  isSending = true;
  tell(byId("answer"), "Waiting for an answer…", "");
  try {
    const body = JSON.stringify({ action, text: typed.toWellFormed() });
    const response = await fetch(location.pathname, { method: "POST", body });
    tell(byId("answer"), await response.text(), response.ok ? "passed" : "ended");
    if (response.ok && typed) byId("message").value = byId("message").value.replace(typed, "");
  } catch {
    tell(byId("answer"), "No answer, as the server cannot be reached.", "ended");
  }
  isSending = false;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "controls") press(event.submitter.value);
});

document.addEventListener("keydown", (event) => {
  if (event.target.id === "message" && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    document.querySelector("#controls .main")?.click();
  }
});

document.addEventListener("change", ({ target: { form } }) => {
  if (form?.id !== "filters") return;
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  goInPlace(query ? `/?${query}` : "/");
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goInPlace(link.getAttribute("href"));
});

document.addEventListener("visibilitychange", connect);
addEventListener("popstate", connect);
addEventListener("pagehide", disconnect);
addEventListener("pageshow", connect);
followLogs();
