//! Gets at the files inside folders, archives and compression, within the limits.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::input::{Input, base_name};
use crate::{ImportError, ImportOptions, Limit, Problem};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
/// The skippable frame that parallel zstd writers put first.
const ZSTD_SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18";
const ZIP: &[u8] = b"PK\x03\x04";
const EMPTY_ZIP: &[u8] = b"PK\x05\x06";

/// Small files may compress as well as they like; see [`Limit::ExpansionRatio`].
const FREE_EXPANSION: u64 = 1 << 30;

/// How a file came to be in an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// Named by the user.
    Named,
    /// Found in a folder or archive, perhaps among files of no interest.
    Found,
}

/// Takes each plain file that is reached.
pub(crate) type Visit<'a> = dyn FnMut(Input<'_>, Provenance) -> Result<(), Problem> + 'a;

/// The file that the walk has reached.
#[derive(Clone, Copy)]
struct Location<'a> {
    name: &'a str,
    provenance: Provenance,
    depth: u64,
}

impl Location<'_> {
    fn fail(self, problem: impl Into<Problem>) -> ImportError {
        problem.into().in_file(self.name)
    }

    fn deeper(self) -> Result<Self, ImportError> {
        let depth = self.depth + 1;
        let within = Limit::ContainerDepth.check(depth);
        within.map_err(|limit| self.fail(limit))?;
        Ok(Self { depth, ..self })
    }

    fn member(self, name: &str) -> Result<Location<'_>, ImportError> {
        Ok(Location { name, provenance: Provenance::Found, depth: self.deeper()?.depth })
    }
}

/// Walks the files of one import.
pub(crate) struct Unpacker<'a> {
    options: &'a ImportOptions,
    files: Cell<u64>,
    stored_bytes: Cell<u64>,
    expanded_bytes: Cell<u64>,
}

impl<'a> Unpacker<'a> {
    pub fn new(options: &'a ImportOptions) -> Self {
        Self {
            options,
            files: Cell::new(0),
            stored_bytes: Cell::new(0),
            expanded_bytes: Cell::new(0),
        }
    }

    /// Visits the file at `path`, or all that it holds.
    pub fn walk(&self, name: &str, path: &Path, visit: &mut Visit) -> Result<(), ImportError> {
        let location = Location { name, provenance: Provenance::Named, depth: 0 };
        self.path(location, path, visit)
    }

    fn path(&self, location: Location, path: &Path, visit: &mut Visit) -> Result<(), ImportError> {
        self.count_file().map_err(|limit| location.fail(limit))?;
        let metadata = fs::metadata(path).map_err(|error| location.fail(error))?;
        if metadata.is_dir() {
            return self.folder(location, path, visit);
        }
        let stored = add(&self.stored_bytes, metadata.len());
        let within = Limit::ExpandedBytes.check(stored);
        within.map_err(|limit| location.fail(limit))?;
        let mut file = File::open(path).map_err(|error| location.fail(error))?;
        // A pipe can be read only once, so nothing may open it again by its path.
        let path = metadata.is_file().then_some(path);
        self.stream(location, path, &mut file, visit)
    }

    fn folder(
        &self,
        location: Location,
        path: &Path,
        visit: &mut Visit,
    ) -> Result<(), ImportError> {
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| location.fail(error))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let name = format!("{}/{}", location.name, entry.file_name().display());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if (is_folder || path.is_file()) && !is_hidden(base_name(&name)) {
                self.path(location.member(&name)?, &path, visit)?;
            }
        }
        Ok(())
    }

    fn stream(
        &self,
        location: Location,
        path: Option<&Path>,
        reader: &mut dyn Read,
        visit: &mut Visit,
    ) -> Result<(), ImportError> {
        let input = Input::open(location.name, path, self.options, reader);
        let input = input.map_err(|problem| location.fail(problem))?;
        let head = &input.head;
        if head.starts_with(GZIP) {
            let decoder = flate2::read::MultiGzDecoder::new(input.into_reader());
            self.expand(location.deeper()?, "gzip", decoder, visit)
        } else if head.starts_with(ZSTD) || head.starts_with(ZSTD_SKIPPABLE) {
            let decoder = zstd::Decoder::new(input.into_reader());
            let decoder = decoder.map_err(|error| location.fail(error))?;
            self.expand(location.deeper()?, "zstd", decoder, visit)
        } else if head.starts_with(ZIP) || head.starts_with(EMPTY_ZIP) {
            self.zip(location, input, visit)
        } else if Encoding::for_bom(head.bytes()).is_some() {
            let mut text = DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(input.into_reader());
            self.stream(location.deeper()?, None, &mut text, visit)
        } else {
            visit(input, location.provenance).map_err(|problem| location.fail(problem))
        }
    }

    fn expand(
        &self,
        location: Location,
        container: &'static str,
        decoder: impl Read,
        visit: &mut Visit,
    ) -> Result<(), ImportError> {
        let mut expansion = Expansion { decoder, container, unpacker: self };
        self.stream(location, None, &mut expansion, visit)
    }

    fn zip(&self, location: Location, input: Input, visit: &mut Visit) -> Result<(), ImportError> {
        let unreadable = |error: ZipError| {
            location.fail(Problem::Damaged(format!(
                "the zip archive cannot be read ({error}). Unpack it and import its files."
            )))
        };
        let on_disk = input.into_file().map_err(|problem| location.fail(problem))?;
        let file = on_disk.open().map_err(|error| location.fail(error))?;
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
        let declared = archive.decompressed_size().unwrap_or(0);
        self.check_expansion(u64::try_from(declared).unwrap_or(u64::MAX))
            .and(Limit::Files.check(archive.len()))
            .map_err(|limit| location.fail(limit))?;

        let names = archive.file_names_raw().map(String::from_utf8_lossy);
        let mut members: Vec<(String, usize)> = names
            .map(|name| name.replace('\\', "/"))
            .zip(0..)
            .filter(|(name, _)| !name.ends_with('/') && !name.split('/').any(is_hidden))
            .map(|(name, index)| (format!("{}/{name}", location.name), index))
            .collect();
        members.sort();
        for (name, index) in members {
            self.count_file().map_err(|limit| location.fail(limit))?;
            let member = archive.by_index(index).map_err(unreadable)?;
            self.expand(location.member(&name)?, "zip", member, visit)?;
        }
        Ok(())
    }

    fn count_file(&self) -> Result<(), Limit> {
        Limit::Files.check(add(&self.files, 1))
    }

    fn check_expansion(&self, expanded: u64) -> Result<(), Limit> {
        Limit::ExpandedBytes.check(expanded)?;
        // The size of a pipe is unknown, and so is its ratio.
        match expanded.checked_div(self.stored_bytes.get()) {
            Some(ratio) if expanded > FREE_EXPANSION => Limit::ExpansionRatio.check(ratio),
            _ => Ok(()),
        }
    }
}

/// A decompressor that keeps to the limits and explains its failures.
struct Expansion<'a, R> {
    decoder: R,
    container: &'static str,
    unpacker: &'a Unpacker<'a>,
}

impl<R: Read> Read for Expansion<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let expanded = &self.unpacker.expanded_bytes;
        let problem = match self.decoder.read(buffer).map_err(Problem::from) {
            Ok(count) => match self.unpacker.check_expansion(add(expanded, count as u64)) {
                Ok(()) => return Ok(count),
                Err(limit) => limit.into(),
            },
            Err(Problem::Io(error)) => Problem::Damaged(format!(
                "its {} data is cut short or damaged after {} bytes of content ({error}). \
                 Copy the file again, once its writer has finished.",
                self.container,
                expanded.get(),
            )),
            Err(problem) => problem,
        };
        Err(io::Error::other(problem))
    }
}

fn add(total: &Cell<u64>, amount: u64) -> u64 {
    total.set(total.get().saturating_add(amount));
    total.get()
}

/// Whether a file or folder is one that tools leave about, such as `.ipynb_checkpoints`.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && name != "." && name != ".."
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_real_file_may_expand_but_a_bomb_may_not() {
        let options = ImportOptions::default();
        let unpacker = Unpacker::new(&options);
        unpacker.stored_bytes.set(500 << 20);
        assert_eq!(unpacker.check_expansion(16 << 30), Ok(()));
        assert_eq!(unpacker.check_expansion(65 << 30), Err(Limit::ExpandedBytes));
        unpacker.stored_bytes.set(100 << 10);
        assert_eq!(unpacker.check_expansion(1 << 30), Ok(()));
        assert_eq!(unpacker.check_expansion(2 << 30), Err(Limit::ExpansionRatio));
    }
}
