// Play a stream of timed JPEG pictures on a canvas, from the moment that the first one arrives.
import { ask } from "./page.js";

const HEAD_BYTES = 12;
const STILL_MS = 1200;

export class Player {
  frames = [];
  index = -1;
  playing = false;
  complete = false;

  constructor(canvas, onChange, onEnd) {
    Object.assign(this, { canvas, onChange, onEnd });
  }

  get time() {
    return this.frames[this.index]?.time;
  }

  // With `pauseAt`, it shows the frame at that time instead of playing.
  async load(query, pauseAt) {
    this.request?.abort();
    const frames = [];
    Object.assign(this, { frames, index: -1, complete: false, request: new AbortController() });
    pauseAt === undefined ? this.play() : this.pause();
    const response = await ask(`/frames?${new URLSearchParams(query)}`, { signal: this.request.signal });
    const reader = response.body.getReader();
    let bytes = new Uint8Array();
    for (let part; !(part = await reader.read()).done; ) {
      const joined = new Uint8Array(bytes.length + part.value.length);
      joined.set(bytes);
      joined.set(part.value, bytes.length);
      for (bytes = joined; bytes.length >= HEAD_BYTES; ) {
        const head = new DataView(bytes.buffer, bytes.byteOffset);
        const [time, end] = [head.getFloat64(0, true), HEAD_BYTES + head.getUint32(8, true)];
        if (bytes.length < end) break;
        frames.push({ time, jpeg: new Blob([bytes.subarray(HEAD_BYTES, end)]) });
        if (this.index < 0 && time > pauseAt - 1e-3) this.show(frames.length - 1);
        bytes = bytes.subarray(end);
      }
    }
    this.complete = true;
    if (!frames.length) throw new Error("The video has no pictures there.");
  }

  async show(index) {
    const frames = this.frames;
    if (!frames[index]) return;
    this.index = index;
    const picture = await createImageBitmap(frames[index].jpeg);
    if (frames === this.frames && index === this.index) {
      Object.assign(this.canvas, { width: picture.width, height: picture.height });
      this.canvas.getContext("2d").drawImage(picture, 0, 0);
      this.onChange();
    }
    picture.close();
  }

  async play() {
    const run = (this.playing = {});
    if (this.complete && this.index === this.frames.length - 1) this.index = -1;
    let due = performance.now();
    while (this.playing === run) {
      const next = this.frames[this.index + 1];
      if (!next && this.complete) {
        if (this.frames.length === 1) await new Promise((resolve) => setTimeout(resolve, STILL_MS));
        if (this.playing === run) this.pause(), this.onEnd();
        return;
      }
      // After a stall it goes on from where it was, and does not race to catch up.
      due = next ? Math.max(due + 1000 * (next.time - (this.time ?? next.time)), performance.now() - 100) : performance.now() + 8;
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      if (next && this.playing === run) await this.show(this.index + 1);
    }
  }

  pause() {
    this.playing = false;
    this.onChange();
  }

  step(frames) {
    this.pause();
    return this.show(this.index + frames);
  }
}
