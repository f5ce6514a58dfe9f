//! What decides a program's time, and what a change would make of it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Cause, Nanos};

/// All the time that one thing takes on the critical path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PathPart {
    /// What sort of thing it is.
    pub kind: PathKind,
    /// The thing's name, which a what-if accepts; for a cause, its id.
    pub name: String,
    /// The time.
    pub ns: Nanos,
    /// What the time counts as where no kernel hides it; `null` for a kernel.
    pub cause: Option<Cause>,
}

impl PathPart {
    /// What to call the part in a sentence or a table.
    pub fn label(&self) -> &str {
        match (self.kind, self.cause) {
            (PathKind::Cause, Some(cause)) => cause.label(),
            (PathKind::Kernel, _) => crate::kernel_name::bare_kernel(&self.name),
            _ => &self.name,
        }
    }
}

/// What sort of thing lies on the critical path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum PathKind {
    /// A kernel or a graph.
    Kernel,
    /// A copy or a memset.
    Copy,
    /// The user's innermost function.
    Function,
    /// A range, operator or call on the host.
    Range,
    /// Time of which only the cause is known.
    Cause,
    /// All that is too small to be listed.
    Other,
}

impl PathKind {
    /// The kind's name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Copy => "copy",
            Self::Function => "function",
            Self::Range => "range",
            Self::Cause => "cause",
            Self::Other => "other",
        }
    }
}

/// A kernel, function, range or cause that takes some times as long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Change {
    /// What changes.
    pub name: String,
    /// The new time over the recorded one: 0.5 is twice as fast, and 0 removes it.
    pub factor: f64,
}

impl Change {
    /// The largest factor.
    pub const SLOWEST: f64 = 1000.0;
}

impl FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.rsplit_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, factor) = parts.ok_or("write NAME=FACTOR, such as `my_kernel=0.5`")?;
        let number = factor.trim().parse().ok().filter(|it| (0.0..=Self::SLOWEST).contains(it));
        let refusal = || {
            format!("the factor `{factor}` is not a number from 0 to 1000; 0.5 is twice as fast")
        };
        Ok(Self { name: name.trim().to_owned(), factor: number.ok_or_else(refusal)? })
    }
}

/// The window as it would be after some changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WhatIf {
    /// The changes.
    pub changes: Vec<Change>,
    /// The window's predicted length.
    pub span_ns: Nanos,
    /// The window's length in the recording.
    pub recorded_ns: Nanos,
    /// The recorded length less the tracer's own cost, which the prediction leaves out too.
    pub baseline_ns: Nanos,
    /// How many steps the window is, if it is the steady steps.
    pub steps: Option<u64>,
    /// What would bound it then: the new critical path, most time first.
    pub bound: Vec<PathPart>,
}

impl WhatIf {
    /// The prediction in two sentences.
    pub fn sentence(&self) -> String {
        let count = self.steps.unwrap_or(1).max(1) as f64;
        let [new, old] =
            [self.span_ns, self.baseline_ns].map(|it| Nanos::from_f64(it.as_f64() / count));
        let subject = match (self.steps.is_some(), self.baseline_ns == self.recorded_ns) {
            (true, true) => "A step",
            (true, false) => "Untraced, a step",
            (false, true) => "The window",
            (false, false) => "Untraced, the window",
        };
        let saved = (self.baseline_ns - self.span_ns).share_of(self.baseline_ns);
        let (share, way) =
            (crate::units::percent(saved.abs()), if saved < 0.0 { "more" } else { "less" });
        let time = match new.to_string() == old.to_string() {
            true => format!("{subject} would still take {old}."),
            false => format!("{subject} would take {new} in place of {old}, {share} {way}."),
        };
        let bound = self.bound.first().map(|part| {
            let share = crate::units::percent(part.ns.share_of(self.span_ns));
            format!(
                " The largest part of its critical path would be `{}`, at {share}.",
                part.label()
            )
        });
        time + &bound.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_splits_at_its_last_equals_sign_and_refuses_what_is_no_factor() {
        assert_eq!("f<n=1>=0.5".parse(), Ok(Change { name: "f<n=1>".into(), factor: 0.5 }));
        for text in ["f", "=1", "f=", "f=-1", "f=NaN", "f=inf", "f=2x"] {
            assert!(text.parse::<Change>().is_err(), "{text}");
        }
    }
}
