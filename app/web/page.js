// What Streamlit's pages lack. This runs once in a tab, whatever page is open.
if (!window.quothStarted) {
  window.quothStarted = true;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const LEADS_AWAY = '.q-chat, .q-suggestion, .st-key-new-chat button, [data-testid="stSidebar"] a';

  // The chat follows the newest answer, unless the reader has scrolled up. A chat that is opened shows its end.
  let seen = { chat: null, questions: 0 };
  let following = false;
  let opened = false;
  let lastTop = 0;

  function follow() {
    const page = one(".st-key-page-chat")?.closest(".stMain");
    const questions = all(".q-question");
    const chat = page ? new URLSearchParams(location.search).get("chat") : null;
    // Earlier turns may be hidden, so the questions are counted from the start of the chat.
    const asked = questions.length + Number(one("[data-hidden]")?.dataset.hidden ?? 0);
    if (chat !== seen.chat || asked > seen.questions) following = true;
    if (chat !== seen.chat) opened = true;
    seen = { chat, questions: chat === seen.chat ? Math.max(asked, seen.questions) : 0 };
    const working = one(".q-working");
    if (working) opened = false;
    if (!following || !page || !questions.length) return;
    const within = (element, edge) => element.getBoundingClientRect()[edge] + page.scrollTop;
    const visible = one('[data-testid="stBottom"]')?.getBoundingClientRect().top ?? page.clientHeight;
    // A long answer is read from its start, so the page goes further only with words that are being written.
    const start = within(questions.at(-1), "top") - 72;
    const writing = working ? within(working, "bottom") - visible + 16 : 0;
    page.scrollTop = opened ? page.scrollHeight : Math.max(start, writing, page.scrollTop);
    lastTop = page.scrollTop;
  }

  document.addEventListener("scroll", ({ target: page }) => {
    if (!page.querySelector?.(".st-key-page-chat")) return;
    const atEnd = page.scrollTop + page.clientHeight >= page.scrollHeight - 8;
    if (atEnd) following = true;
    else if (page.scrollTop < lastTop - 2) following = opened = false;
    lastTop = page.scrollTop;
  }, true);

  // A source is a step in the history, so that Back closes it. So does Escape, and the focus goes back.
  let opener = null;
  let sourceOpen = false;
  const closeButton = () => one(".st-key-close-source button");

  function watchSource() {
    const isOpen = Boolean(closeButton());
    if (isOpen === sourceOpen) return;
    sourceOpen = isOpen;
    if (isOpen) {
      opener = document.activeElement;
      history.pushState({ quothSource: true }, "");
      closeButton().focus({ preventScroll: true });
    } else {
      if (history.state?.quothSource) history.back();
      opener?.focus({ preventScroll: true });
    }
  }

  addEventListener("popstate", () => closeButton()?.click());
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !one('[role="dialog"]')) closeButton()?.click();
  });

  // The drop zone is emptied once the server has its files, so any that it shows are still on their way.
  const isSending = () => Boolean(one('[data-testid="stFileUploader"] [data-testid="stFileChip"]'));
  addEventListener("beforeunload", (event) => isSending() && event.preventDefault());

  document.addEventListener("click", (event) => {
    const copy = event.target.closest(".q-copy");
    if (copy) {
      // The clipboard's own interface is missing on a page without TLS.
      getSelection().selectAllChildren(copy.closest(".q-code").querySelector("code"));
      if (document.execCommand("copy")) copy.textContent = "Copied";
    }
    if (!event.target.closest(LEADS_AWAY)) return;
    if (isSending() && !confirm("Files are still being sent. Leave this page, and drop them?")) {
      event.preventDefault();
      event.stopPropagation();
    } else if (matchMedia("(max-width: 767px)").matches && event.target.closest('[data-testid="stSidebar"]')) {
      one('[data-testid="stSidebarCollapseButton"] button')?.click(); // on a phone it covers the page
    }
  }, true);

  new MutationObserver(() => requestAnimationFrame(() => {
    follow();
    watchSource();
  })).observe(document.body, { childList: true, subtree: true });

  // The server closes the socket of an ended sign-in. This takes the page off the screen too, for the sign-in form.
  // That form tells the other tabs, since someone else may sign in before they next ask.
  new BroadcastChannel("quoth-sign-in").onmessage = () => location.reload();
  setInterval(async () => {
    const reply = await fetch("/_stcore/health").catch(() => null);
    if (reply?.status === 401) location.reload();
  }, 5000);
}
