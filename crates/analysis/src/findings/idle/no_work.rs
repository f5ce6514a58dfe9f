//! A launching thread that waits for input from outside the program.

use ridgeline_model::Cause;
use ridgeline_model::report::Finding;

use super::sat_idle;
use crate::findings::evidence::{Details, Device};
use crate::findings::finding;

pub fn find(device: &Device) -> Option<Finding> {
    let cause = Cause::NoWork;
    let gain = device.gain(cause)?;
    let summary = format!(
        "{} while its launching thread waited for input, and no thread was seen making any.",
        sat_idle(device, cause),
    );
    let remedy = "If it waits for requests, the GPU has room for more, and nothing here is slow. \
                  Otherwise speed up the input's source, or fetch ahead on another thread.";
    let assumption = "The next input is always there.";
    let evidence = device.involving(cause).evidence();
    Some(finding(cause, summary, remedy).predicting(gain, assumption).shown_by(evidence))
}
