/** A die as a rounded cube, lit and seen from above, that can lie at any angle and tumble. */

import { make } from "./dom.js";
import { frames } from "./motion.js";

/** @typedef {number[]} Vector x to the right, y away from the player, z up; the cube spans -1 to 1 */

const ELEVATION = (61 * Math.PI) / 180; // of the eye; its cosine is --storey in table.css
const ROUNDING = 0.3;
const SPAN = 3.6; // of the canvas, which leaves room for any angle
const BEVEL_STEPS = 5;
const LIGHT = [-0.36, -0.2, 0.91];

/** For White and Black: red, green and blue in the shade, in full light and on an edge, and the pips. */
const MATERIALS = [
  { shade: [176, 164, 140], lit: [255, 252, 241], edge: [226, 217, 196], pip: "#201c19", glint: "#ffffff" },
  { shade: [10, 10, 13], lit: [47, 49, 57], edge: [74, 77, 88], pip: "#f6f1e4", glint: "#000000" },
];

/** The numbers in front and on the right, by the number on top. */
const NEIGHBOURS = [[2, 3], [3, 1], [1, 2], [2, 1], [4, 1], [4, 5]];
/** Where the pips lie on a grid of three by three. */
const SPOTS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

/** @param {Vector} a @param {Vector} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {number[]} from @param {number[]} to @param {number} share */
const mix = (from, to, share) => from.map((value, index) => value + (to[index] - value) * share);
/** @param {Vector} vector @returns {Vector} to the right and down on the screen, and towards the eye */
const seen = ([x, y, z]) => [
  x,
  -y * Math.sin(ELEVATION) - z * Math.cos(ELEVATION),
  z * Math.sin(ELEVATION) - y * Math.cos(ELEVATION),
];

/** @param {Vector} vector @param {number[]} angles about x, y and z, in that order */
function turned([...vector], angles) {
  angles.forEach((angle, axis) => {
    const [a, b, cos, sin] = [(axis + 1) % 3, (axis + 2) % 3, Math.cos(angle), Math.sin(angle)];
    [vector[a], vector[b]] = [vector[a] * cos - vector[b] * sin, vector[a] * sin + vector[b] * cos];
  });
  return vector;
}

export class Die {
  #canvas = make("canvas", "");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  element = make("span", "die", this.#canvas);

  /** @param {number} colour @param {number} pips @param {number} [untidiness] how far askew it may lie, in radians */
  constructor(colour, pips, untidiness = 0.22) {
    this.colour = colour;
    this.pips = pips;
    this.askew = (2 * Math.random() - 1) * untidiness;
    this.#canvas.width = this.#canvas.height = Math.round(88 * Math.min(Math.max(devicePixelRatio, 2), 3));
    this.#draw([0, 0, this.askew]);
  }

  /** Roll over a few times, bouncing, and come to rest with `pips` on top. @param {number} duration */
  tumble(duration) {
    const spin = [7 + 3 * Math.random(), 8 * Math.random() - 4, 4 * Math.random() - 2];
    return frames(duration, (progress) => {
      const rest = (1 - progress) ** 2;
      this.#draw([spin[0] * rest, spin[1] * rest, spin[2] * rest + this.askew]);
      this.#canvas.style.translate = `0 ${-55 * rest * Math.abs(Math.sin(3 * Math.PI * progress))}%`;
    });
  }

  /** @param {number[]} angles */
  #draw(angles) {
    const [pen, size, material] = [this.#pen, this.#canvas.width, MATERIALS[this.colour]];
    const axes = [[1, 0, 0], [0, -1, 0], [0, 0, 1]].map((axis) => turned(axis, angles));
    const numbers = [NEIGHBOURS[this.pips - 1][1], NEIGHBOURS[this.pips - 1][0], this.pips];
    const faces = axes.map((axis, index) => {
      const sign = seen(axis)[2] > 0 ? 1 : -1; // of two opposite faces, the one that shows
      const [across, down] = [[1, 2], [0, 2], [0, 1]][index].map((other) => seen(axes[other]));
      const normal = axis.map((part) => part * sign);
      return { normal, across, down, pips: sign > 0 ? numbers[index] : 7 - numbers[index] };
    });
    pen.resetTransform();
    pen.clearRect(0, 0, size, size);
    pen.setTransform(size / SPAN, 0, 0, size / SPAN, size / 2, size / 2);

    // The outline of a rounded cube is that of a smaller sharp one, drawn with a thick round pen.
    pen.beginPath();
    for (const { normal, across, down } of faces) {
      const centre = seen(normal);
      [[-1, -1], [1, -1], [1, 1], [-1, 1]].forEach(([u, v], corner) => {
        const [x, y] = [0, 1].map((i) => (centre[i] + u * across[i] + v * down[i]) * (1 - ROUNDING));
        if (corner) pen.lineTo(x, y);
        else pen.moveTo(x, y);
      });
      pen.closePath();
    }
    const body = pen.createLinearGradient(-0.15, 0.45, 0.1, 1.45);
    body.addColorStop(0, `rgb(${material.edge})`);
    body.addColorStop(1, `rgb(${mix(material.shade, [0, 0, 0], 0.25)})`);
    Object.assign(pen, { lineJoin: "round", lineWidth: 2 * ROUNDING, strokeStyle: body, fillStyle: body });
    pen.stroke();
    pen.fill();

    for (const { normal, across, down, pips } of faces) {
      const [x, y, facing] = seen(normal);
      pen.save();
      pen.transform(across[0], across[1], down[0], down[1], x * 0.96, y * 0.96);
      const strength = Math.min(1, facing * 4); // a face seen edge on fades out
      pen.fillStyle = `rgb(${mix(material.shade, material.lit, Math.max(0, dot(normal, LIGHT)) / LIGHT[2])})`;
      for (let step = 1; step <= BEVEL_STEPS; step++) {
        const half = 0.93 - 0.03 * step;
        pen.globalAlpha = (strength * step) / BEVEL_STEPS;
        pen.beginPath();
        pen.roundRect(-half, -half, 2 * half, 2 * half, half - 0.52);
        pen.fill();
      }
      // Pips on the sides are faint, so that nobody takes them for the die's number.
      this.#drawPips(pips, strength * Math.min(1, 0.4 + Math.max(0, normal[2])));
      pen.restore();
    }
  }

  /** @param {number} pips @param {number} opacity */
  #drawPips(pips, opacity) {
    const [pen, { pip, glint }, radius] = [this.#pen, MATERIALS[this.colour], pips === 1 ? 0.24 : 0.175];
    for (const spot of SPOTS[pips - 1]) {
      const [x, y] = [((spot % 3) - 1) * 0.47, (Math.floor(spot / 3) - 1) * 0.47];
      Object.assign(pen, { globalAlpha: opacity, fillStyle: pip });
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      Object.assign(pen, { globalAlpha: opacity / 4, strokeStyle: glint, lineWidth: 0.05 });
      pen.beginPath();
      pen.arc(x, y, radius - 0.05, this.colour ? Math.PI : 0, this.colour ? 1.7 * Math.PI : 0.7 * Math.PI);
      pen.stroke();
    }
  }
}
