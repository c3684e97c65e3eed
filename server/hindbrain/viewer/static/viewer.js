// Every page works without scripts. This one tidies the address, and adds keys.
"use strict";

const form = document.getElementById("search");

function dropToken() {
  const address = new URL(location);
  if (!address.searchParams.has("token") && !address.searchParams.has("done")) return;
  address.searchParams.delete("token");
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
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
