// Shows HTML that markup.py has escaped, reports clicks on [data-action], and brings a highlight into view.
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".q");
  root.onclick = (event) => {
    const target = event.target.closest("[data-action]");
    if (target) setTriggerValue("action", target.dataset.action);
  };
  if (root.shown === data) return;
  root.innerHTML = root.shown = data;
  const highlight = root.querySelector(".q-source mark");
  if (highlight) requestAnimationFrame(() => highlight.scrollIntoView({ block: "center", inline: "nearest" }));
}

// On a phone the sidebar covers the page, so it closes once it has led somewhere.
window.quothClosesSidebar ??= (event) => {
  const leads = event.target.closest('.q-chat, .st-key-new-chat button, [data-testid="stSidebar"] a');
  if (leads && matchMedia("(max-width: 767px)").matches)
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
};
document.addEventListener("click", window.quothClosesSidebar, true);

// The server closes the socket of a revoked token. This takes the page off the screen too, for the sign-in form.
window.quothWatchesToken ??= setInterval(async () => {
  const reply = await fetch("/_stcore/health").catch(() => null);
  if (reply?.status === 401) location.reload();
}, 5000);
