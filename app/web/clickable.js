// Shows HTML that markup.py has escaped, reports clicks on [data-action], and brings a highlight into view.
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".q");
  root.onclick = (event) => {
    const target = event.target.closest("[data-action]");
    if (target) setTriggerValue("action", target.dataset.action);
  };
  if (root.shown === data) return;
  const focused = root.contains(document.activeElement) && document.activeElement.dataset.action;
  root.innerHTML = root.shown = data;
  if (focused) root.querySelector(`[data-action="${CSS.escape(focused)}"]`)?.focus();
  const highlight = root.querySelector(".q-source mark");
  if (highlight) requestAnimationFrame(() => highlight.scrollIntoView({ block: "center", inline: "center" }));
}
