import { EventEmitter } from 'node:events';

/** `load` precedes the compilation of the shell parser's WebAssembly. Listening does not import the parser. */
export const parserEvents = new EventEmitter<{ load: [] }>();
