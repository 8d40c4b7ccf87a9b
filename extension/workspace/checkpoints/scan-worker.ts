// A second thread for a scan, which is bound by `lstat`. It reads the known files from last to first while the scan
// goes from first to last. The scan never waits for it, so a slow or failed worker costs only time.
import type { Stats } from 'node:fs';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { tryLstat } from '../../base/file-system';

export type Metadata = Pick<Stats, 'ctimeMs' | 'mtimeMs' | 'size'>;

interface SharedState {
  paths: string[];
  /** `ctimeMs`, `mtimeMs` and `size` of each path. */
  metadata: Float64Array;
  /** For each path, the scan in which its metadata was read. The extra last element is the running scan, or 0. */
  scanIds: Int32Array;
}

const FIELD_COUNT = 3;

export class ScanWorker {
  private readonly pathCount: number;
  private readonly worker: Worker;
  private readonly metadata: Float64Array;
  private readonly scanIds: Int32Array;
  private scanId = 0;

  constructor(paths: string[], onError: (error: Error) => void) {
    this.pathCount = paths.length;
    this.metadata = new Float64Array(new SharedArrayBuffer(paths.length * FIELD_COUNT * 8));
    this.scanIds = new Int32Array(new SharedArrayBuffer((paths.length + 1) * 4));
    const scanState: SharedState = { paths, metadata: this.metadata, scanIds: this.scanIds };
    this.worker = new Worker(new URL(import.meta.url), { workerData: { scanState } }).on('error', onError);
    this.worker.unref();
  }

  beginScan(): void {
    Atomics.store(this.scanIds, this.pathCount, ++this.scanId);
    this.worker.postMessage(this.scanId);
  }

  endScan(): void {
    Atomics.store(this.scanIds, this.pathCount, 0);
  }

  /** Whether the worker has found, since `beginScan`, that the path at `index` has the `expected` metadata. */
  hasConfirmed(index: number, expected: Metadata): boolean {
    const offset = index * FIELD_COUNT;
    return (
      Atomics.load(this.scanIds, index) === this.scanId &&
      this.metadata[offset] === expected.ctimeMs &&
      this.metadata[offset + 1] === expected.mtimeMs &&
      this.metadata[offset + 2] === expected.size
    );
  }

  close(): void {
    void this.worker.terminate();
  }
}

function readMetadata({ paths, metadata, scanIds }: SharedState, scanId: number): void {
  for (let index = paths.length - 1; index >= 0 && Atomics.load(scanIds, paths.length) === scanId; index--) {
    const stats = tryLstat(paths[index]!);
    if (!stats) continue;
    metadata.set([stats.ctimeMs, stats.mtimeMs, stats.size], index * FIELD_COUNT);
    Atomics.store(scanIds, index, scanId);
  }
}

if (workerData?.scanState) parentPort?.on('message', (scanId: number) => readMetadata(workerData.scanState, scanId));
