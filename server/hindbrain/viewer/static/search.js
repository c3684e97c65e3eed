// Search as you type.
"use strict";

const PAUSE_MS = 140;

function searchAsYouType() {
  const results = document.getElementById("results");
  const ownAddress = location.href;
  let timer, request;

  function restorePage() {
    results.replaceChildren();
    results.removeAttribute("aria-busy");
    history.replaceState(null, "", ownAddress);
  }

  async function search() {
    request = new AbortController();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    results.setAttribute("aria-busy", "true");
    try {
      const reply = await fetch(`/search?live=1&${query}`, { signal: request.signal });
      // The server has escaped all stored text. A refusal is a whole page, of which only the message is wanted.
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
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
  form.elements.q.setSelectionRange(form.elements.q.value.length, form.elements.q.value.length);
}

if (form) searchAsYouType();
