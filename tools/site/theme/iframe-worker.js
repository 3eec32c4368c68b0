// A page that is opened from disk may start no worker, so there the theme's search runs in a hidden frame.
if (location.protocol === "file:") {
  /** As much of a Worker as the search uses. */
  class FrameWorker extends EventTarget {
    /** @param {string | URL} url */
    constructor(url) {
      super();
      const frame = Object.assign(document.createElement("iframe"), { hidden: true });
      frame.srcdoc = `<script src="${url}"></script>`;
      /** @type {Promise<Window>} */
      this.inside = new Promise((resolve) => {
        frame.onload = () => {
          const inside = /** @type {Window} */ (frame.contentWindow);
          inside.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          resolve(inside);
        };
      });
      document.body.append(frame);
    }

    /** @param {unknown} data */
    async postMessage(data) {
      (await this.inside).dispatchEvent(new MessageEvent("message", { data }));
    }
  }
  Object.assign(window, { Worker: FrameWorker });
}

// The search would read the dashes of --resume as "without", and the colon of module:callable as a field's name.
window.Worker = class extends Worker {
  /** @param {{ data: unknown }} message */
  postMessage(message) {
    const { data } = message;
    super.postMessage({ ...message, data: typeof data === "string" ? data.replace(/[-+:^~]/g, " ").trim() : data });
  }
};
