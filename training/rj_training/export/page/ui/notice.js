/** The notice above the table: what was wrong with the link, and which files did not load. */

import { find } from "./dom.js";
import { rescueFocus } from "./focus.js";

/** @param {"link" | "files"} topic @param {string} text empty to take it down */
export function notify(topic, text) {
  find(`#${topic}-notice`).textContent = text;
  find("#notice .retry").hidden = !find("#files-notice").textContent;
  find("#notice").hidden = !find("#notice p").textContent?.trim();
}

export function closeNotice() {
  notify("link", "");
  notify("files", "");
  rescueFocus();
}
