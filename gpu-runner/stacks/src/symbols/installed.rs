//! A Python program that is itself installed as a package, and so lies among the libraries.

use ridgeline_names::frames::{is_library, unknown_package};
use ridgeline_tracer::stack::Site;
use rustc_hash::FxHashSet;

use crate::RawStack;
use crate::stacks::Tree;

/// The installed packages that count as the user's. Where no Python is that by its path, these are
/// all that lead to `calls` of CUDA and that are not known as libraries.
pub fn own_packages(tree: &Tree, calls: impl Iterator<Item = RawStack>) -> FxHashSet<&str> {
    let file = |at: usize| match &tree.sites[at] {
        Site::Python { file, .. } => Some(&**file),
        _ => None,
    };
    // Neither the script that pip writes for a command nor `python -c` ends in `.py`.
    let is_own = |file: &str| file.ends_with(".py") && !is_library(file);
    if (0..tree.sites.len()).filter_map(file).any(is_own) {
        return FxHashSet::default();
    }
    let sites = FxHashSet::from_iter(calls).into_iter().flat_map(|stack| tree.path(stack));
    sites.filter_map(file).filter_map(unknown_package).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_package_that_calls_cuda_is_the_users_unless_there_is_other_code_of_theirs() {
        let site = |file: &str| Site::Python { function: "f".into(), file: file.into(), line: 1 };
        let installed = |file: &str| site(&format!("/env/lib/python3.12/site-packages/{file}"));
        for (start, expected) in [
            ("/env/bin/acme", vec!["acme"]),
            ("<frozen runpy>", vec!["acme"]),
            ("/a/train.py", vec![]),
        ] {
            let mut tree = Tree::default();
            tree.intern([installed("heartbeat/__init__.py")]);
            let below =
                ["acme/cli.py", "transformers/trainer.py", "torch/nn/linear.py"].map(installed);
            let call = tree.intern([site(start)].into_iter().chain(below));
            assert_eq!(Vec::from_iter(own_packages(&tree, call.into_iter())), expected, "{start}");
        }
    }
}
