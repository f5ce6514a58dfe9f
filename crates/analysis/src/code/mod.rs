//! From stalls and kernels to the code behind them.

mod blamed;
mod culprits;
mod flame_graph;

pub(crate) use blamed::{Blamed, overlap};
pub(crate) use culprits::{Suspect, suspects};
pub(crate) use flame_graph::flame_graph;

use ridgeline_model::Trace;
use ridgeline_model::trace::{FrameId, Symbol};

/// What the frames of one function share, whatever their lines.
type Function = (Symbol, Option<Symbol>);

fn function_of(trace: &Trace, frame: FrameId) -> Function {
    let frame = &trace[frame];
    (frame.function, frame.file.or(frame.module))
}
