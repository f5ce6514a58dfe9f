//! The checksums of a view's parts, by which a damaged one is derived again and never served.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use flate2::CrcWriter;

use super::task::{Part, Task};
use crate::base::lock;

const FILE: &str = "checksums.json";
/// A part up to this size is read at every request. A larger one is read once, and again whenever
/// the file system says that it has changed.
const SMALL_BYTES: u64 = 256 << 10;
const MOST_REMEMBERED: usize = 4096;

/// Each part's CRC-32, by its path within the view's folder.
type Checksums = BTreeMap<PathBuf, u32>;
/// A file's inode, length and time of last change, with the checksum that it had then.
type Stamp = (u64, u64, (i64, i64), u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Sound,
    /// Missing, or not as it was written.
    Damaged,
    /// A part of the base variant of a run that has none.
    NoBase,
}

/// Writes a view's parts, and notes the checksum of each. Nothing is synced: a power cut then costs only
/// the deriving.
pub struct PartWriter<'a> {
    folder: &'a Path,
    checksums: Mutex<Checksums>,
}

impl<'a> PartWriter<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, checksums: Mutex::default() }
    }

    /// Writes the part at `name` within the folder.
    pub fn write(
        &self,
        name: PathBuf,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let path = self.folder.join(&name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let mut file = BufWriter::with_capacity(1 << 16, CrcWriter::new(File::create(path)?));
        fill(&mut file)?;
        file.flush()?;
        lock(&self.checksums).insert(name, file.get_ref().crc().sum());
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        fs::write(self.folder.join(FILE), serde_json::to_vec(&*lock(&self.checksums))?)
    }
}

/// Checks parts, and remembers the large ones that were sound.
#[derive(Default)]
pub struct Verifier(Mutex<HashMap<PathBuf, Stamp>>);

impl Verifier {
    /// Checks the part at `name` within a view's `folder`.
    pub fn check(&self, folder: &Path, name: &Path) -> Verdict {
        let read = || serde_json::from_slice::<Checksums>(&fs::read(folder.join(FILE)).ok()?).ok();
        let (checksums, own) = (read().unwrap_or_default(), Path::new(""));
        let is_base = |name: &Path| name.starts_with(Task::base_parts(own));
        let is_unpaired = || {
            checksums.contains_key(&Part::Summary.path(own))
                && !checksums.keys().any(|it| is_base(it))
        };
        match checksums.get(name) {
            Some(expected) if self.matches(folder.join(name), *expected).unwrap_or(false) => {
                Verdict::Sound
            }
            None if is_base(name) && is_unpaired() => Verdict::NoBase,
            _ => Verdict::Damaged,
        }
    }

    fn matches(&self, path: PathBuf, expected: u32) -> io::Result<bool> {
        let file = File::open(&path)?;
        let now = file.metadata()?;
        let stamp = (now.ino(), now.len(), (now.ctime(), now.ctime_nsec()), expected);
        if lock(&self.0).get(&path) == Some(&stamp) {
            return Ok(true);
        }
        let is_sound = crc32(file)? == expected;
        if is_sound && now.len() > SMALL_BYTES {
            let mut sound = lock(&self.0);
            if sound.len() >= MOST_REMEMBERED {
                sound.clear();
            }
            sound.insert(path, stamp);
        }
        Ok(is_sound)
    }
}

fn crc32(file: File) -> io::Result<u32> {
    let mut sum = CrcWriter::new(io::sink());
    io::copy(&mut BufReader::with_capacity(1 << 17, file), &mut sum)?;
    Ok(sum.crc().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_part_that_was_sound_is_checked_again_once_it_has_changed() {
        let (folder, verifier) = (tempfile::tempdir().unwrap(), Verifier::default());
        let (name, mut bytes) = (Path::new("index"), vec![7; 2 * SMALL_BYTES as usize]);
        let parts = PartWriter::new(folder.path());
        parts.write(name.to_owned(), |file| file.write_all(&bytes)).unwrap();
        parts.finish().unwrap();
        assert_eq!(verifier.check(folder.path(), name), Verdict::Sound);
        // A file's times move with the kernel's tick.
        std::thread::sleep(std::time::Duration::from_millis(30));
        bytes[SMALL_BYTES as usize] ^= 1;
        fs::write(folder.path().join(name), &bytes).unwrap();
        assert_eq!(verifier.check(folder.path(), name), Verdict::Damaged);
    }
}
