/** Creates a promise that suspends a fake reply until the test calls `open`. */
export function createGate() {
  let open = () => {};
  return { wait: new Promise<void>((resolve) => (open = resolve)), open };
}
