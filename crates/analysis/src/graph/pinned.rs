//! How fast a device's copies would be from pinned memory.

use ridgeline_model::trace::{CopyDirection, HostMemory, Span};
use ridgeline_model::{Gpu, PcieLink, Trace, Unit};
use serde::{Deserialize, Serialize};

use crate::work::{DeviceWork, transfer};
use crate::{cards, stats};

/// What a pinned copy takes before its first byte.
const COPY_LATENCY_NS: f64 = 1_500.0;
/// A copy from this size shows the link's rate and not its latency.
const LARGE_COPY_BYTES: u64 = 1 << 20;
/// The time of a pinned copy over that of a pageable one, where the trace does not give the size.
const USUAL_RATIO: f64 = 0.5;

/// The rate of pinned copies on one device.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PinnedRates {
    /// The rates of the trace's own large pinned copies, to the device and from it.
    seen: [Option<f64>; 2],
    link: PcieLink,
}

impl PinnedRates {
    pub fn new(work: &DeviceWork, gpu: Option<&Gpu>) -> Self {
        let trace = work.trace;
        let seen = [CopyDirection::HostToDevice, CopyDirection::DeviceToHost].map(|direction| {
            let rates = work.spans_with_ids().filter_map(|(id, _)| {
                let moved = transfer(trace, &trace[id]);
                let is_pinned = moved.host_memory == Some(HostMemory::Pinned)
                    && moved.direction == Some(direction);
                large_copy_rate(trace, &trace[id]).filter(|_| is_pinned)
            });
            stats::median(&rates.collect::<Vec<_>>())
        });
        let name = trace[work.device].name.as_deref().or(gpu.and_then(|gpu| gpu.name.as_deref()));
        let link = gpu.and_then(|gpu| gpu.pcie.filter(|it| fits(work, *it)).or(gpu.max_pcie));
        Self { seen, link: link.unwrap_or_else(|| cards::usual_link(name.unwrap_or_default())) }
    }

    /// The device's link, as read or as usual for the card, and the bytes a second that it signals.
    pub fn link(&self) -> (PcieLink, f64) {
        (self.link, cards::signalling_rate(self.link))
    }

    fn seen(&self, direction: Option<CopyDirection>) -> Option<f64> {
        let [upload, download] = self.seen;
        match direction {
            Some(CopyDirection::DeviceToHost) => download.or(upload),
            _ => upload.or(download),
        }
    }

    /// A pageable copy's time from pinned memory, as a fraction of its recorded time.
    pub fn time_ratio(&self, trace: &Trace, copy: &Span) -> f64 {
        let moved = transfer(trace, copy);
        let rate = self.seen(moved.direction).unwrap_or_else(|| cards::pinned_rate(self.link));
        moved.bytes.map_or(USUAL_RATIO, |bytes| {
            ((COPY_LATENCY_NS + bytes as f64 / rate * 1e9) / copy.duration().as_f64()).min(1.0)
        })
    }

    /// The rate and where it comes from, in words. The driver sends a pageable copy from pinned
    /// buffers of its own, so pinned copies are never slower than the `pageable` rate.
    pub fn describe(&self, direction: Option<CopyDirection>, pageable: Option<f64>) -> String {
        let PcieLink { generation, width } = self.link;
        let (rate, source) = match self.seen(direction) {
            Some(rate) => (rate, "as this trace's pinned copies do".to_owned()),
            None => {
                (cards::pinned_rate(self.link), format!("usual for PCIe {generation} ×{width}"))
            }
        };
        match pageable.filter(|pageable| *pageable >= rate) {
            Some(rate) => format!(
                "{}, as these do already, so they save only the staging on the host",
                Unit::BytesPerSecond.format(rate)
            ),
            None => format!("{}, {source}", Unit::BytesPerSecond.format(rate)),
        }
    }
}

/// Whether a link is fast enough for a device's copies. If not, it was read while the card was idle.
pub(crate) fn fits(work: &DeviceWork, link: PcieLink) -> bool {
    link_rates(work).all(|rate| rate <= cards::signalling_rate(link))
}

/// The rates of a device's large copies to and from the host.
pub(crate) fn link_rates(work: &DeviceWork) -> impl Iterator<Item = f64> {
    let trace = work.trace;
    let crosses = move |copy: &&Span| {
        let direction = transfer(trace, copy).direction;
        matches!(direction, Some(CopyDirection::HostToDevice | CopyDirection::DeviceToHost))
    };
    let copies = work.spans_with_ids().map(move |(id, _)| &trace[id]);
    copies.filter(crosses).filter_map(move |copy| large_copy_rate(trace, copy))
}

/// The bytes a second of a copy that is large enough to have a meaningful rate.
pub(crate) fn large_copy_rate(trace: &Trace, copy: &Span) -> Option<f64> {
    let bytes = transfer(trace, copy).bytes.filter(|bytes| *bytes >= LARGE_COPY_BYTES)?;
    Some(bytes as f64 / copy.duration().as_f64() * 1e9).filter(|rate| rate.is_finite())
}
