// Counts, in window.finishedFrames, the last frames that arrive over the panel's socket. One that looks like the
// frame before changes no mark, and would otherwise seem not to have been drawn.
window.finishedFrames = 0;
window.WebSocket = class extends window.WebSocket {
  constructor(...parts) {
    super(...parts);
    this.addEventListener("message", ({ data }) => {
      if (typeof data === "string" && data.slice(0, 60).includes('"settled": true')) window.finishedFrames += 1;
    });
  }
};
