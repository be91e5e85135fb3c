// Dash's slider offers no way to name its handles for a screen reader.
new MutationObserver(() => {
  for (const handle of document.querySelectorAll(".cut-slider [role=slider]:not([aria-label='Drag the cut'])")) {
    handle.setAttribute("aria-label", "Drag the cut");
  }
}).observe(document.body, { childList: true, subtree: true });
