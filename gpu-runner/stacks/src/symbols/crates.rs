//! The crates that a Rust program depends on. With no debug information, only the paths in its
//! messages of panics tell them from the program's own.

use object::{Object, ObjectSection};
use rustc_hash::FxHashSet;

use crate::native::Module;

/// Where Cargo unpacks crates, and how many folders below that is the one with a crate's name.
const SOURCES: [(&str, usize); 2] = [("cargo/registry/src/", 1), ("cargo/git/checkouts/", 0)];
const LONGEST_PATH: usize = 256;

/// Crates' names, as their functions' paths begin.
#[derive(Debug, Default)]
pub struct Dependencies(FxHashSet<String>);

impl Dependencies {
    pub fn of(module: &Module) -> Self {
        let constants = module.elf().and_then(|elf| elf.section_by_name(".rodata")?.data().ok());
        Self::named_in(constants.unwrap_or_default())
    }

    fn named_in(bytes: &[u8]) -> Self {
        let mut names = FxHashSet::default();
        for (folder, depth) in SOURCES {
            names.extend(memchr::memmem::find_iter(bytes, folder).filter_map(|at| {
                let rest = &bytes[at + folder.len()..];
                let path = String::from_utf8_lossy(&rest[..rest.len().min(LONGEST_PATH)]);
                let own = path.split('/').nth(depth)?;
                // The folder's name ends in a version, which may have dashes, or in a hash.
                let (name, _) = own.split('.').next()?.rsplit_once('-')?;
                Some(name.replace('-', "_"))
            }));
        }
        Self(names)
    }

    /// Whether a function is of one of the crates.
    pub fn have(&self, function: &str) -> bool {
        let path = function.trim_start_matches(['<', '&']).split_once("::");
        path.is_some_and(|(first, _)| self.0.contains(first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crates_that_cargo_fetched_are_dependencies_and_the_workspaces_are_not() {
        let dependencies = Dependencies::named_in(
            b"src/witness.rs\0/usr/local/cargo/registry/src/x-19/ark-ff-0.6.0-rc.1/src/lib.rs\xff\
              /home/a/.cargo/git/checkouts/bellperson-5ab1/77c/src/lib.rs",
        );
        let functions =
            ["<ark_ff::Fp as ark_ff::Field>::square", "bellperson::prove", "ark::solve", "main"];
        assert_eq!(functions.map(|it| dependencies.have(it)), [true, true, false, false]);
    }
}
