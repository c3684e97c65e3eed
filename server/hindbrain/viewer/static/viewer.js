// Every page works without scripts. This one tidies the address, adds keys, and looks after forms.
"use strict";

const form = document.getElementById("search");

function dropToken() {
  const address = new URL(location);
  const passing = ["token", "done", "ended"].filter((name) => address.searchParams.has(name));
  passing.forEach((name) => address.searchParams.delete(name));
  if (passing.length) history.replaceState(null, "", address);
}

// Sent to a viewer that has stopped, typed text would give way to the browser's error page.
async function onSubmit(event) {
  const sent = event.target;
  if (sent.method !== "post") return;
  sent.ariaBusy = "true";
  if (!sent.matches("[data-draft]")) return;
  event.preventDefault();
  try {
    await fetch("/static/icon.svg", { method: "HEAD" });
    sent.submit();
  } catch {
    sent.ariaBusy = null;
    const textContent = "Not saved: the viewer has stopped. Run “hindbrain ui” again, then save once more.";
    sent.querySelector("[role=alert]")?.remove();
    sent.prepend(Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent }));
  }
}

function step(by) {
  const steps = [...document.querySelectorAll("[data-step]")];
  const focus = document.activeElement;
  const here = focus.closest("[data-step]") ?? focus.closest("article")?.querySelector("[data-step]");
  const next = steps[steps.indexOf(here) + by] ?? (by < 0 ? form?.elements.q : null);
  next?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const box = document.querySelector("input[type=search]");
  const isTyping = event.target.matches("input, textarea, select");
  const isInResults = form && (event.target === box || event.target.matches("[data-step]"));
  if (isInResults && (event.key === "ArrowDown" || event.key === "ArrowUp")) step(event.key === "ArrowDown" ? 1 : -1);
  else if (isTyping) return;
  else if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (event.key === "/" && box) box.select(), box.focus();
  else if (event.key === "/") location.assign("/search");
  else return;
  event.preventDefault();
}

dropToken();
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 1500);
document.addEventListener("keydown", onKey);
document.addEventListener("submit", onSubmit);
