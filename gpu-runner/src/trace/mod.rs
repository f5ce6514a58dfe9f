//! Records what a program does on the GPU and on the host: another program, or this process.

pub(crate) mod cupti_cost;
mod journals;
mod program;
mod recorder;
mod recording;
mod standby;
mod threads;
mod window;

pub use program::{Ended, ProgramError, record, stand_by};
pub use recorder::{Depth, InProcess, Recorder, TraceError, Traced};
pub use ridgeline_tracer::{Capture, Trigger};
pub use standby::{CaptureError, Standby};
pub(crate) use threads::WATCH_THREAD;
