//! The report of a job whose ranks are too large to be analysed together.
//!
//! Each rank is analysed alone for its GPU's time, its steps and its collectives. The dependency
//! graph is then made of a few: ranks run one program, and the latest decide its time.

use std::cmp::Reverse;

use ridgeline_model::{Nanos, Recording, Report};
use rustc_hash::FxHashSet;

use super::{Analysis, Options};
use crate::ranks::{self, Member};

/// What the report of a job needs of one rank.
#[derive(Debug)]
pub struct RankDigest(Vec<Member>);

impl RankDigest {
    /// The digest of one rank's recording.
    pub fn of(recording: &Recording, options: &Options) -> Self {
        let analysis = Analysis::new(recording, options);
        Self(Member::all(&analysis.host, &analysis.window, &analysis.devices()))
    }
}

/// Every rank of a job, on one clock.
#[derive(Debug)]
pub struct AllRanks {
    members: Vec<Member>,
    most_telling: Vec<usize>,
}

impl AllRanks {
    /// Takes each rank with what must be added to its times, and the new positions of its hosts.
    pub fn new<'a>(ranks: impl IntoIterator<Item = (RankDigest, (Nanos, &'a [u32]))>) -> Self {
        let (mut members, mut owners) = (Vec::new(), Vec::new());
        let mut without_gpu = Vec::new();
        for (at, (RankDigest(own), (offset, hosts))) in ranks.into_iter().enumerate() {
            without_gpu.extend(own.is_empty().then_some(at));
            for mut member in own {
                member.place(offset, hosts);
                members.push(member);
                owners.push(at);
            }
        }
        Member::meet(&mut members);
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|at| (Reverse(members[*at].late_ns), members[*at].rank));
        let patient = (1..order.len()).min_by_key(|at| Reverse(members[order[*at]].wait_ns()));
        patient.into_iter().for_each(|at| order[1..=at].rotate_right(1));
        let mut most_telling = Vec::new();
        for owner in order.into_iter().map(|at| owners[at]).chain(without_gpu) {
            most_telling.extend((!most_telling.contains(&owner)).then_some(owner));
        }
        members.sort_by_key(|member| member.place);
        Self { members, most_telling }
    }

    /// The ranks' positions, those first that the graph needs most: the straggler, the rank that
    /// waits longest, and then the others that are waited for.
    pub fn most_telling(&self) -> &[usize] {
        &self.most_telling
    }

    /// Adds all ranks to the report of a recording that has spans of only some.
    pub fn complete(&self, recording: &Recording, report: &mut Report) {
        let kept = std::mem::take(&mut report.devices);
        let own = |member: &Member| kept.iter().find(|device| device.id == member.device.id);
        report.devices =
            self.members.iter().map(|it| own(it).unwrap_or(&it.device).clone()).collect();
        report.ranks = ranks::report(&self.members, recording.trace.world_size);
        report.collectives = ranks::table(&self.members);
        (report.headline, report.figure) = super::headline::write(recording, report);
        let trace = &recording.trace;
        let tracks: FxHashSet<_> = trace.spans.iter().map(|span| span.track).collect();
        let mut in_graph: Vec<u32> =
            tracks.into_iter().filter_map(|track| trace[trace[track].process].rank).collect();
        in_graph.sort_unstable();
        in_graph.dedup();
        report.warnings.push(format!(
            "The ranks are too large to be held together. The GPUs' time, the ranks and the \
             collectives are of all. The rest is of ranks {}: those that the others wait for most, \
             and the one that waits longest.",
            ranks::numbers(&in_graph),
        ));
    }
}
