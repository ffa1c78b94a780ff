// Asks the Python in worker.js, one request at a time. It starts when it is first asked.

import { announce } from "./store.js";

const SECONDS = 30; // as the grader allows
const KEPT = "Your answer is kept.";
const notLoaded = (why) =>
  `Python could not be loaded (${why}). ${KEPT} Check your connection, and try again.`;
const failed = (why) => `Python stopped with an error (${why}). ${KEPT}`;
const TOO_LONG = `This ran for ${SECONDS} seconds, and was stopped. Look for an endless loop. ${KEPT}`;

let worker = null;
let queue = Promise.resolve();
let giveUp = () => {};

export const python = {
  isReady: false,
  hasLoaded: false, // at least once
  ask,
  stop: () => giveUp(`You stopped it. ${KEPT}`),
};

function ask(request) {
  const reply = queue.then(() => send(request));
  queue = reply.catch(() => {});
  return reply;
}

async function send(request) {
  if (!worker) {
    worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    await nextReply(notLoaded);
    python.isReady = python.hasLoaded = true;
    announce();
  }
  worker.postMessage(JSON.stringify(request));
  const timer = setTimeout(() => giveUp(TOO_LONG), SECONDS * 1000);
  const reply = await nextReply(failed).finally(() => clearTimeout(timer));
  if (reply.refusal) throw new Error(reply.refusal);
  return reply;
}

function nextReply(explain) {
  return new Promise((resolve, reject) => {
    giveUp = (why) => {
      worker.terminate();
      worker = null;
      python.isReady = false;
      giveUp = () => {};
      reject(new Error(why));
    };
    worker.onerror = (event) => giveUp(explain(event.message ?? "its script did not arrive"));
    worker.onmessage = ({ data }) => {
      if ("failure" in data) return giveUp(explain(data.failure));
      resolve(JSON.parse(data.reply));
      giveUp = () => {};
    };
  });
}
