// Search as you type, and come back to the same place among the hits.
"use strict";

const PAUSE_MS = 140;

function searchAsYouType() {
  const results = document.getElementById("results");
  const ownAddress = location.href;
  let timer, request, isRefusalHeld;

  function restorePage() {
    results.replaceChildren();
    results.removeAttribute("aria-busy");
    history.replaceState(null, "", ownAddress);
  }

  async function search() {
    request = new AbortController();
    isRefusalHeld = false;
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    results.setAttribute("aria-busy", "true");
    try {
      const reply = await fetch(`/search?live=1&${query}`, { signal: request.signal });
      // The server has escaped all stored text. A refusal is a whole page, of which only the message is wanted.
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      // Half a date or half a title is no mistake yet, so its refusal waits until the user leaves the field.
      isRefusalHeld = page.querySelector("[role=alert]") && document.activeElement.matches(".filters input");
      if (isRefusalHeld) return results.removeAttribute("aria-busy");
      results.replaceChildren(...(page.querySelector("main") ?? page.body).childNodes);
      history.replaceState(null, "", `/search?${query}`);
    } catch (error) {
      if (error.name === "AbortError") return;
      const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
      notice.textContent = "The viewer does not answer. Run hindbrain ui again, and open its new link.";
      results.replaceChildren(notice);
    }
    results.removeAttribute("aria-busy");
    document.getElementById("announcer").textContent = results.querySelector(".summary, .notice, h1, h2")?.textContent;
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    request?.abort();
    if (results.matches(".in-place") && !form.elements.q.value.trim()) restorePage();
    else timer = setTimeout(search, PAUSE_MS);
  });
  form.addEventListener("focusout", () => {
    if (!isRefusalHeld) return;
    request.abort();
    search();
  });
  form.elements.q.setSelectionRange(form.elements.q.value.length, form.elements.q.value.length);
}

// Hits that were typed into another page come back on the search page, so the browser's own offset would be wrong.
function keepPlace() {
  const links = () => [...document.querySelectorAll("#results a")];
  document.getElementById("results").addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link) history.replaceState({ opened: link.href, top: link.getBoundingClientRect().top }, "");
  });
  addEventListener("pageshow", () => {
    const link = links().find((each) => each.href === history.state?.opened);
    if (!link) return;
    link.focus({ preventScroll: true });
    const { top } = history.state;
    requestAnimationFrame(() => scrollBy(0, link.getBoundingClientRect().top - top));
    history.replaceState(null, "");
  });
}

// The browser can only point at a wrong field that is in view.
document.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
if (form) {
  searchAsYouType();
  keepPlace();
}
