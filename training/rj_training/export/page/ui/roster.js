/** Which levels can be played: those whose files have come. It sends "change" when one arrives or fails. */

import { greedyBot, randomBot } from "../engine/bots.js";
import { openExport } from "../engine/levels.js";

/**
 * @import { Bot } from "../engine/bots.js"
 * @import { Level } from "../engine/levels.js"
 * @import { Dice } from "../engine/rules.js"
 *
 * @typedef {{id: string, name: string, bot?: Bot, failure?: string}} Expected on its way, until it has one of the two
 */

const REMEDY = "Check your connection and try again. If that fails, the site's owner should upload the game again.";

/** @param {Expected} level @returns {level is Level} */
export const isReady = (level) => level.bot !== undefined;

export class Roster extends EventTarget {
  // These first values stand if the settings cannot be read.
  /** @type {Expected[]} */
  levels = [
    { id: "random", name: "Random", bot: randomBot },
    { id: "greedy", name: "Greedy", bot: greedyBot },
  ];
  /** The one that was exported. @type {Expected} */
  level = { id: "", name: "the stronger levels" };
  /** @type {Expected} */
  adviser = { id: "", name: "hints" };
  /** Of a first game. @type {Dice} */
  dice = 12;

  /** Returns once the levels are known, while their files may still be on the way. */
  async open() {
    try {
      const { levels, first, adviser, dice } = await openExport();
      this.levels = levels.map(({ id, name, bot }) => this.#expect({ id, name }, bot));
      this.level = this.levels[first];
      this.dice = dice;
      this.#expect(this.adviser, adviser);
    } catch (error) {
      this.level.failure = this.adviser.failure = /** @type {Error} */ (error).message;
    }
  }

  /** What has failed, what that costs and what to do. Empty if all is well. */
  get trouble() {
    const failed = [...new Set([...this.levels, this.level, this.adviser])].filter(({ failure }) => failure);
    if (!failed.length) return "";
    const causes = new Set(failed.map(({ failure }) => failure));
    const lost = new Intl.ListFormat("en-GB").format(failed.map(({ name }) => name));
    return `${[...causes].join(" ")} Not available: ${lost}. ${REMEDY}`;
  }

  /** @param {Expected} level @param {Promise<Bot>} coming */
  #expect(level, coming) {
    coming
      .then((bot) => (level.bot = bot))
      .catch((error) => (level.failure = error.message))
      .then(() => this.dispatchEvent(new Event("change")));
    return level;
  }
}
