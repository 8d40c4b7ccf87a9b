import { statSync } from 'node:fs';
import { getPackagedExtension } from '../../editor/workbench';
import { printMethod, printFigure, checkBelow } from './support/figures';

printMethod('the size of the file that `npm run package` writes.');
const megabytes = statSync(getPackagedExtension()).size / 1e6;
printFigure('longwick.vsix', `${megabytes.toFixed(2)} MB`, checkBelow(megabytes, 6, 'MB'));
