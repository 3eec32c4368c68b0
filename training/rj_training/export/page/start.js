// A classic script, so that it still runs, and can say what is wrong, where the modules cannot be loaded.

for (const button of document.querySelectorAll(".retry")) button.addEventListener("click", () => location.reload());

/** The page's own scripts and styles that the host did not give, in the browsers that tell. */
function missingFiles() {
  const folder = new URL(".", location.href).href;
  return /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"))
    .filter(({ name, responseStatus }) => name.startsWith(folder) && /\.(js|css)$/.test(name) && responseStatus >= 400)
    .map(({ name }) => name.slice(folder.length));
}

function explain() {
  const text = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const remedy = "Check your connection and try again. If that fails, the site's owner should upload the game again.";
  text("game").hidden = text("menu").hidden = true;
  Object.assign(text("loading"), { hidden: false, className: "failed" });
  text("progress").textContent =
    location.protocol === "file:"
      ? "Browsers run this game only from a web server, which needs no internet. In this folder, run " +
        "“python -m http.server --bind 127.0.0.1”, and then open http://127.0.0.1:8000."
      : `${missingFiles().join(", ") || "Part of the game"} did not load. ${remedy}`;
}

import("./ui/main.js")
  .then((main) => (missingFiles().length ? explain() : main.start()))
  .catch((error) => {
    console.error(error);
    explain();
  });
