// Makes the server slow, as the page sees it. What the page sends piles up and arrives in bursts, as it does at a busy
// server, and each answer is late. While `slowLine.isHeld`, no answer arrives at all.
const LATE_MS = 200;

globalThis.slowLine = { isHeld: false, outgoing: [], incoming: [] };

globalThis.WebSocket = class extends WebSocket {
  send(data) {
    const copy = data.slice();
    if (slowLine.outgoing.push(() => super.send(copy)) > 1) return;
    setTimeout(() => slowLine.outgoing.splice(0).forEach((send) => send()), LATE_MS);
  }

  addEventListener(type, listener, options) {
    const late = (event) => slowLine.incoming.push({ due: performance.now() + LATE_MS, deliver: () => listener(event) });
    super.addEventListener(type, type === "message" ? late : listener, options);
  }
};

setInterval(() => {
  while (!slowLine.isHeld && slowLine.incoming[0]?.due <= performance.now()) slowLine.incoming.shift().deliver();
}, 10);
