// The tour follows the keys that a presenter's remote sends.
document.addEventListener("keydown", (event) => {
  const id = { ArrowRight: "tour-next", PageDown: "tour-next", ArrowLeft: "tour-back", PageUp: "tour-back" }[event.key];
  const button = id && document.getElementById(id);
  if (!button || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  button.click();
});
