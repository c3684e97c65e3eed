// Keeps the reader's place in a conversation: which folds are open, and what stands at the top of the window.
"use strict";

const arrival = performance.getEntriesByType("navigation")[0]?.type;
const placeName = (address) => `place:${address.pathname}${address.search}`;
const readingLine = () => Math.max(0, document.querySelector(".bar")?.getBoundingClientRect().bottom ?? 0);
const keyed = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
const marks = () => [...document.querySelectorAll("#shown mark")];

function isSeen(mark) {
  const boxes = [...mark.getClientRects()];
  const isAt = (x, y) => mark.contains(document.elementFromPoint(x, y));
  return boxes.length > 0 && boxes.every((box) => isAt(box.left + 2, box.top + 2) && isAt(box.right - 2, box.bottom - 2));
}

// Formatting adds and drops signs, and even marks, so a mark is known again by the letters that lead away from it.
function lettersAround(mark) {
  const [before, after] = [new Range(), new Range()];
  for (const range of [before, after]) range.selectNodeContents(mark.closest("#shown"));
  before.setEndBefore(mark);
  after.setStartBefore(mark);
  const letters = (range) => range.toString().match(/[\p{L}\p{N}]/gu) ?? [];
  return [letters(before).reverse(), letters(after)];
}

function markAmid(around) {
  const shared = (letters, side) => [...letters, null].findIndex((letter, n) => letter !== around[side][n]);
  const likeness = marks().map((mark) => lettersAround(mark).reduce((sum, letters, side) => sum + shared(letters, side), 0));
  return marks()[likeness.indexOf(Math.max(...likeness))];
}

// The hit's own match, or else the first in view.
function matchInView() {
  const mark = marks().length && [matchIn(document.getElementById("shown")), ...marks()].find(isSeen);
  return mark ? { around: lettersAround(mark), top: mark.getBoundingClientRect().top } : undefined;
}

// The place is `match`, or the top of `pinned`. Without either, it is how far down the first drawer in view has been read.
function savePlace(name, pinned, match) {
  const isInView = (each) => each.checkVisibility() && each.getBoundingClientRect().bottom > readingLine();
  const anchor = pinned ?? [...document.querySelectorAll(".resume, .turn, .fold:not([open])")].find(isInView);
  if (!anchor) return;
  const { top, height } = anchor.getBoundingClientRect();
  const share = pinned ? 0 : Math.max(0, readingLine() - top) / height;
  const folds = [...document.querySelectorAll("details[data-key]")];
  const open = folds.filter((fold) => fold.open).map((fold) => fold.dataset.key);
  sessionStorage.setItem(name, JSON.stringify({ key: anchor.dataset.key, share, y: top + share * height, open, match }));
}

function restorePlace({ key, share, y, open, match }) {
  for (const fold of document.querySelectorAll("details[data-key]")) fold.open = open.includes(fold.dataset.key);
  const box = keyed(key)?.getBoundingClientRect();
  if (box) scrollBy(0, box.top + share * box.height - y);
  const mark = match && markAmid(match.around);
  if (!mark) return;
  if (!isSeen(mark)) mark.scrollIntoView({ block: "center", inline: "center" }); // A block of code scrolls by itself.
  scrollBy(0, mark.getBoundingClientRect().top - match.top);
}

// Of several marks, the one that the hit showed. `data-match` is how far through the text that lies.
function matchIn(drawer) {
  const [before, wanted] = [new Range(), drawer.dataset.match * drawer.textContent.length];
  before.setStart(drawer, 0);
  const distances = marks().map((mark) => (before.setEndBefore(mark), Math.abs(before.toString().length - wanted)));
  return marks()[distances.indexOf(Math.min(...distances))];
}

// The match can be far below the start of its drawer, or far along a line of code.
function revealMatch() {
  const drawer = document.getElementById("shown");
  if (!drawer || document.querySelector(".notice[role=status]")) return;
  if (drawer.matches(".shown:not(:target)")) drawer.scrollIntoView();
  const match = matchIn(drawer);
  if (match && !isSeen(match)) match.scrollIntoView({ block: "center", inline: "center" });
}

function arrive() {
  const staying = sessionStorage.getItem("stay");
  sessionStorage.removeItem("stay");
  const place = arrival === "navigate" ? staying : sessionStorage.getItem(placeName(location));
  if (place) restorePlace(JSON.parse(place));
  else if (arrival === "navigate") revealMatch();
}

// The keys j and k pass over what is folded away.
function offerSteps(fold) {
  for (const each of fold.querySelectorAll(".turn.message, .turn.tool > details > summary")) {
    each.toggleAttribute("data-step", fold.open);
  }
}

for (const fold of document.querySelectorAll(".fold")) {
  offerSteps(fold);
  fold.addEventListener("toggle", () => offerSteps(fold));
}

for (const link of document.querySelectorAll("[data-stay]")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    const pinned = keyed(link.dataset.stay);
    savePlace("stay", pinned, pinned ? undefined : matchInView());
  });
}

for (const button of document.querySelectorAll(".command [data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

// On a phone, the summary would fill the first screen.
if (matchMedia("(max-width: 30rem)").matches) document.querySelector(".resume")?.removeAttribute("open");

if (document.querySelector(".turn")) {
  addEventListener("load", () => requestAnimationFrame(arrive));
  addEventListener("pagehide", () => savePlace(placeName(location)));
}
