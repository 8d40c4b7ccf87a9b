// Preloaded by the crash test. Writes `fraction` of an event of `type`, or of file text that starts with `textPrefix`,
// prints STALLED, and blocks until it is killed.
const fs = require('node:fs');

const { type, fraction, skip, textPrefix } = JSON.parse(process.env.STALL_WRITE);
const { writeFileSync } = fs;
let seen = 0;

fs.writeFileSync = (file, data, ...rest) => {
  const eventType = typeof file === 'number' && /^\n?\{.*\}\n$/s.test(data) && JSON.parse(data).type;
  const isMatch = textPrefix
    ? typeof file === 'number' && String(data).startsWith(textPrefix)
    : eventType && (!type || eventType === type);
  if (!isMatch || seen++ < skip) return writeFileSync(file, data, ...rest);
  const bytes = Buffer.from(data);
  writeFileSync(file, bytes.subarray(0, Math.round(bytes.length * fraction)));
  fs.writeSync(2, 'STALLED\n');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  process.exit(1);
};
