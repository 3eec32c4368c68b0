// A classic script, so that it still runs, and can say what is wrong, where the modules cannot be loaded.
import("./ui/main.js")
  .then((main) => main.start())
  .catch((error) => {
    const loading = /** @type {HTMLElement} */ (document.getElementById("loading"));
    loading.hidden = false;
    loading.textContent =
      location.protocol === "file:"
        ? "Browsers run this game only from a web server, which needs no internet. In this folder, run " +
          "“python -m http.server --bind 127.0.0.1”, and then open http://127.0.0.1:8000."
        : `The game could not start. ${error.message}`;
  });
