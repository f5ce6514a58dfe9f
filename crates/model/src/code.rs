//! Where in a program's code the time went.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::Nanos;
use crate::trace::Language;

/// A place in a program's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CodeFrame {
    /// The function, or an offset into `module` where there is no symbol.
    pub function: String,
    /// The source file.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// The executable or shared library.
    pub module: Option<String>,
    /// What the function is written in.
    pub language: Language,
    /// Whether the code is the program's own, and no library's or runtime's.
    pub is_users: bool,
}

impl CodeFrame {
    /// "train.py:88", or else the module. A name that every package has keeps its folder.
    pub fn place(&self) -> Option<String> {
        let Some(path) = self.file.as_deref() else { return self.module.clone() };
        let file = match crate::text::file_name(path) {
            "__init__.py" | "__main__.py" | "mod.rs" => {
                path.rmatch_indices(['/', '\\']).nth(1).map_or(path, |(at, _)| &path[at + 1..])
            }
            name => name,
        };
        Some(self.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")))
    }
}

/// Code that is to blame for a part of a finding's time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Culprit {
    /// The user's own innermost frame, or a library's where the stack has none.
    #[serde(flatten)]
    pub frame: CodeFrame,
    /// The idle time that it is to blame for, or the time of the kernels that it launched.
    pub ns: Nanos,
    /// The stack through it with most of that time, outermost first.
    pub stack: Vec<CodeFrame>,
}

/// A flame graph and a table of functions. What holds under 0.2% of every measure is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Code {
    /// The time that has a stack.
    pub total: CodeTimes,
    /// The functions.
    pub functions: Vec<FunctionTime>,
    /// The call tree, depth first: a node's descendants follow it.
    pub nodes: Vec<CallNode>,
}

/// A function's time, wherever it is called from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FunctionTime {
    /// The function, at its line with most time.
    #[serde(flatten)]
    pub frame: CodeFrame,
    /// With everything that it calls.
    pub total: CodeTimes,
    /// Self time: with nothing that it calls.
    pub own: CodeTimes,
    /// With the libraries that it calls, but none of the user's other functions.
    pub with_libraries: CodeTimes,
}

/// A function, as called through one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CallNode {
    /// The caller's position in `nodes`.
    pub parent: Option<usize>,
    /// The function's position in `functions`.
    pub function: usize,
    /// With everything that it calls.
    pub total: CodeTimes,
}

/// The three measures of a piece of code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CodeTimes {
    /// How long GPUs ran no kernel because of it.
    pub idle_ns: Nanos,
    /// The summed time of the kernels that it launched.
    pub gpu_ns: Nanos,
    /// How long threads that feed a GPU, or hold those up, were in it.
    pub host_ns: Nanos,
}

impl AddAssign for CodeTimes {
    fn add_assign(&mut self, other: Self) {
        self.idle_ns += other.idle_ns;
        self.gpu_ns += other.gpu_ns;
        self.host_ns += other.host_ns;
    }
}
