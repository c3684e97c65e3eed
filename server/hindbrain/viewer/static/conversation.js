// Keeps the reader's place in a conversation.
"use strict";

// In a long drawer, the match can be far below its start.
function revealMatch() {
  const match = document.querySelector("#shown mark");
  if (!match || performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  const bottom = Math.min(innerHeight, match.closest("pre")?.getBoundingClientRect().bottom ?? innerHeight);
  if (match.getBoundingClientRect().bottom > bottom) match.scrollIntoView({ block: "center" });
}

addEventListener("load", () => requestAnimationFrame(revealMatch));
