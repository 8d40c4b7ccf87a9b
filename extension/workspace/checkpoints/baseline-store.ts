// The last seen content of each workspace file, so that it is still available after a command has overwritten it.
// The sessions of a workspace share the store. Each process appends to a pack and an index of its own, so there is no
// lock. It is a cache: what a change needs is copied to the session's snapshots, and a lost entry is read again.
import { randomBytes } from 'node:crypto';
import fs, { existsSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from '../../base/directories';
import { hashContent } from '../../base/hash';
import type { Redactor } from '../../base/redaction';
import { type DecodedSnapshot, decodeSnapshot, encodeSnapshot, maskKeys, unmaskKeys } from '../snapshot-encoding';

const MAX_PACK_COUNT = 24;
/** A pack with more obsolete bytes than this, and more than live bytes, is discarded. */
const MAX_OBSOLETE_BYTES = 20_000_000;
const WRITE_BUFFER_BYTES = 1_000_000;
/** An append of this size, such as the first scan's, is flushed to the device before a command runs. */
const SYNCHRONOUS_FLUSH_BYTES = 1_000_000;

interface Pack {
  name: string;
  descriptor: number;
  byteCount: number;
}

export interface BaselineEntry {
  path: string;
  /** Epoch milliseconds. */
  savedAt: number;
  /** Identifies the file's metadata when it was read. Empty if the file may have changed without changing it. */
  stamp: string;
  mode: number;
  /** `null` records that the file is gone. */
  hash: string | null;
  offset: number;
  length: number;
  pack: Pack;
}

type IndexRow = [string, number, string, number, string | null, number, number];

export class BaselineStore {
  readonly entries = new Map<string, BaselineEntry>();
  private packs: Pack[] = [];
  private output: { pack: Pack; indexDescriptor: number } | undefined;
  private bufferedContent: Buffer[] = [];
  private bufferedRows: string[] = [];
  private writtenBytes = 0;
  private flushedBytes = 0;

  constructor(
    private readonly directory: string,
    private readonly redactor: Redactor,
  ) {}

  /** Loads the entries that were saved up to `time`. */
  load(time = Infinity): void {
    const fileNames = existsSync(this.directory) ? readdirSync(this.directory) : [];
    for (const name of fileNames.filter((fileName) => fileName.endsWith('.index')).map((file) => file.slice(0, -6))) {
      try {
        const descriptor = openSync(join(this.directory, `${name}.pack`), 'r');
        const pack = { name, descriptor, byteCount: 0 };
        this.packs.push(pack);
        const lines = readFileSync(join(this.directory, `${name}.index`), 'utf8').split('\n');
        pack.byteCount = fs.fstatSync(descriptor).size;
        for (const line of lines.slice(0, -1)) {
          const [path, savedAt, stamp, mode, hash, offset, length] = JSON.parse(line) as IndexRow;
          const isNewest = savedAt <= time && savedAt >= (this.entries.get(path)?.savedAt ?? 0);
          if (isNewest && offset + length <= pack.byteCount)
            this.entries.set(path, { path, savedAt, stamp, mode, hash, offset, length, pack });
        }
      } catch {
        // Another process discarded the pack, or a crash truncated its index. The files are read again.
      }
    }
  }

  /** Deletes mostly obsolete packs and, if there are too many, all but the largest. Open descriptors stay valid. */
  discardObsoletePacks(): void {
    const liveBytes = new Map<Pack, number>();
    for (const { pack, length } of this.entries.values()) liveBytes.set(pack, (liveBytes.get(pack) ?? 0) + length);
    const getLiveBytes = (pack: Pack): number => liveBytes.get(pack) ?? 0;
    const keptPacks = this.packs
      .filter((pack) => liveBytes.has(pack))
      .filter((pack) => pack.byteCount - getLiveBytes(pack) <= Math.max(MAX_OBSOLETE_BYTES, getLiveBytes(pack)))
      .sort((a, b) => getLiveBytes(b) - getLiveBytes(a));
    if (keptPacks.length > MAX_PACK_COUNT) keptPacks.length = 1;
    if (keptPacks.length === this.packs.length) return;
    for (const { name, descriptor } of this.packs.filter((pack) => !keptPacks.includes(pack))) {
      fs.closeSync(descriptor);
      for (const extension of ['index', 'pack']) rmSync(join(this.directory, `${name}.${extension}`), { force: true });
    }
    this.packs = keptPacks;
    for (const { path, pack } of this.entries.values()) if (!keptPacks.includes(pack)) this.entries.delete(path);
  }

  /** Records the state of `path`. `content` is `null` if the file is gone. */
  saveEntry(path: string, stamp: string, mode: number, content: Buffer | null): BaselineEntry {
    const { pack } = (this.output ??= this.createPack());
    const hash = content && hashContent(content);
    const previous = this.entries.get(path);
    let { offset, length } = previous ?? { offset: 0, length: 0 };
    if (previous?.hash !== hash || previous.pack !== pack) {
      const base = content && previous?.hash && previous.pack === pack ? this.decodeEntry(previous) : undefined;
      const masked = content && maskKeys(content, this.redactor.keys);
      const { encoded } = encodeSnapshot(masked ?? Buffer.alloc(0), base && { ...base, id: `${offset}+${length}` });
      [offset, length] = [pack.byteCount, encoded.length];
      pack.byteCount += length;
      this.bufferedContent.push(encoded);
    }
    const entry = { path, savedAt: Date.now(), stamp, mode, hash, offset, length, pack };
    this.entries.set(path, entry);
    const row: IndexRow = [path, entry.savedAt, stamp, mode, hash, offset, length];
    this.bufferedRows.push(`${JSON.stringify(row)}\n`);
    if (pack.byteCount - this.writtenBytes > WRITE_BUFFER_BYTES) this.writeBuffers();
    return entry;
  }

  /** Returns `undefined` if the stored content is damaged or held a key that is no longer configured. */
  readContent(entry: BaselineEntry): Buffer | undefined {
    const masked = this.decodeEntry(entry)?.content;
    const content = masked && unmaskKeys(masked, this.redactor.keys);
    return content && hashContent(content) === entry.hash ? content : undefined;
  }

  async flush(): Promise<void> {
    this.writeBuffers();
    if (!this.output || this.writtenBytes - this.flushedBytes < SYNCHRONOUS_FLUSH_BYTES) return;
    this.flushedBytes = this.writtenBytes;
    await promisify(fs.fdatasync)(this.output.pack.descriptor);
  }

  close(): void {
    for (const { descriptor } of this.packs.splice(0)) fs.closeSync(descriptor);
    if (this.output) fs.closeSync(this.output.indexDescriptor);
    this.output = undefined;
  }

  /** The base of a delta is in the same pack, and its id is `OFFSET+LENGTH`. */
  private decodeEntry({ pack, offset, length }: BaselineEntry): DecodedSnapshot | undefined {
    const decodeRange = (id: string): DecodedSnapshot => {
      const [start = 0, byteCount = 0] = id.split('+').map(Number);
      const encoded = Buffer.alloc(byteCount);
      fs.readSync(pack.descriptor, encoded, 0, byteCount, start);
      return decodeSnapshot(encoded, (baseId) => decodeRange(baseId).content);
    };
    this.writeBuffers();
    try {
      return decodeRange(`${offset}+${length}`);
    } catch {
      return undefined;
    }
  }

  private writeBuffers(): void {
    if (!this.output || !this.bufferedRows.length) return;
    // Content precedes its index rows, so that a reader never finds a row without its content.
    writeFileSync(this.output.pack.descriptor, Buffer.concat(this.bufferedContent.splice(0)));
    writeFileSync(this.output.indexDescriptor, this.bufferedRows.splice(0).join(''));
    this.writtenBytes = this.output.pack.byteCount;
  }

  private createPack(): { pack: Pack; indexDescriptor: number } {
    mkdirSync(this.directory, PRIVATE_DIRECTORY_OPTIONS);
    const name = `${Date.now()}-${randomBytes(4).toString('hex')}`;
    const openFile = (extension: string): number =>
      openSync(join(this.directory, `${name}.${extension}`), 'a+', PRIVATE_FILE_OPTIONS.mode);
    const pack = { name, descriptor: openFile('pack'), byteCount: 0 };
    this.packs.push(pack);
    return { pack, indexDescriptor: openFile('index') };
  }
}
