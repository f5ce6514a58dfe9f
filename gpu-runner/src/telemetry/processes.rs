//! Which processes compute on a GPU, and which of those are not ours.

use std::collections::BTreeSet;

use super::nvml::Handle;

/// How many processes compute on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Processes {
    pub all: u32,
    /// The processes that are neither this process nor its descendants.
    pub others: u32,
}

impl Processes {
    /// In a container NVML's ids may name no process here. Those are others if `before` has them.
    /// `ours` remembers descendants, since one that outlives its parent gets another.
    pub fn among(pids: &[u32], before: &[u32], ours: &mut BTreeSet<u32>) -> Self {
        ours.retain(|pid| pids.contains(pid));
        let is_other = |pid: &&u32| match descends_from_this_process(**pid) {
            _ if ours.contains(pid) => false,
            Some(true) => !ours.insert(**pid),
            Some(false) => true,
            None => before.contains(pid),
        };
        Self { all: pids.len() as u32, others: pids.iter().filter(is_other).count() as u32 }
    }
}

/// The ids that NVML lists, which are the host's.
pub(super) fn pids_on(gpu: &Handle) -> Option<Vec<u32>> {
    let running = gpu.running_compute_processes().ok()?;
    Some(running.iter().map(|process| process.pid).collect())
}

/// `None` where the process or one of its ancestors cannot be seen.
fn descends_from_this_process(mut pid: u32) -> Option<bool> {
    while pid != std::process::id() {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        pid = parent.trim().parse().ok()?;
        if pid == 0 {
            return Some(false);
        }
    }
    Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runs_own_children_are_not_its_neighbours() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        assert_eq!(descends_from_this_process(child.id()), Some(true));
        child.wait().unwrap();
        let parent = std::os::unix::process::parent_id();
        assert_ne!(descends_from_this_process(parent), Some(true));
    }

    #[test]
    fn an_orphan_stays_ours_until_it_leaves_the_gpu() {
        let adopted = std::os::unix::process::parent_id();
        let mut ours = BTreeSet::from([adopted]);
        let mut others = |pids: &[u32]| Processes::among(pids, &[adopted], &mut ours).others;
        assert_eq!([others(&[adopted]), others(&[]), others(&[adopted])], [0, 0, 1]);
    }

    #[test]
    fn an_unseen_process_is_another_only_if_it_came_first() {
        let (ours, early, late) = (std::process::id(), u32::MAX, u32::MAX - 1);
        let counts = Processes::among(&[ours, early, late], &[ours, early], &mut BTreeSet::new());
        assert_eq!(counts, Processes { all: 3, others: 1 });
    }
}
