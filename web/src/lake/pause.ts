/** Lets the page draw and take keys. Timers are slowed in a tab that is not in front, and messages are not. */
export const pause = (): Promise<unknown> =>
  new Promise((resume) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resume;
    port2.postMessage(null);
  });
