//! The ranks of a job: who waits for whom, and in which collectives.

mod collectives;
mod meetings;
mod member;
mod operation;

pub(crate) use collectives::table;
pub(crate) use meetings::Meetings;
pub(crate) use member::Member;

use ridgeline_model::text::listed;
use ridgeline_model::{Cause, Nanos, Rank, Ranks};

use crate::words::{clause, quoted};

/// The share of the window for which the others must wait before a rank is called the straggler.
const NOTABLE: f64 = 0.01;

/// The ranks of GPUs that have met, each by its first GPU.
pub(crate) fn report(members: &[Member], world_size: Option<u32>) -> Option<Ranks> {
    let ranks = members.iter().filter_map(|member| {
        let Member { device, communication_ns, .. } = member;
        let exposed = device.exposed_communication_ns.share_of(*communication_ns);
        let rank = Rank {
            rank: member.rank?,
            device: device.id.clone(),
            step_ns: member.step_ns.clone(),
            communication_ns: *communication_ns,
            overlap: (*communication_ns > Nanos::ZERO).then_some(1.0 - exposed),
            wait_ns: member.wait_ns(),
            late_ns: member.late_ns,
        };
        Some((rank, member))
    });
    let mut ranks: Vec<_> = ranks.collect();
    ranks.sort_by_key(|(rank, _)| rank.rank);
    ranks.dedup_by_key(|(rank, _)| rank.rank);
    if ranks.is_empty() || (ranks.len() == 1 && world_size.is_none_or(|size| size <= 1)) {
        return None;
    }
    let latest = ranks.iter().max_by_key(|(rank, _)| rank.late_ns);
    let straggler = latest.filter(|(rank, it)| rank.late_ns.share_of(it.device.span_ns) >= NOTABLE);
    let mut summary = presence(&ranks, world_size);
    if let Some((rank, member)) = straggler {
        let others: Vec<_> =
            ranks.iter().map(|(_, it)| *it).filter(|it| it.place != member.place).collect();
        summary += &format!(
            " Rank {} is the straggler: collectives waited {} for it.{}",
            rank.rank,
            rank.late_ns,
            what_made_it_late(member, &others).unwrap_or_default(),
        );
    }
    let straggler = straggler.map(|(rank, _)| rank.rank);
    let list = ranks.into_iter().map(|(rank, _)| rank).collect();
    Some(Ranks { summary, world_size, straggler, list })
}

/// Numbers that are in order, as in "0 to 3 and 8".
pub(crate) fn numbers(ranks: &[u32]) -> String {
    let runs = ranks.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        few => few.iter().map(u32::to_string).collect(),
    });
    listed(runs, "and")
}

/// "Ranks 0 to 3 and 8 of 128 are present."
fn presence(ranks: &[(Rank, &Member)], world_size: Option<u32>) -> String {
    let runs = numbers(&ranks.iter().map(|(it, _)| it.rank).collect::<Vec<_>>());
    let (noun, verb) = if ranks.len() == 1 { ("Rank", "is") } else { ("Ranks", "are") };
    match world_size {
        Some(size) if size as usize == ranks.len() => format!("All {size} ranks are present."),
        Some(size) => format!(
            "{noun} {runs} of {size} {verb} present, so a wait for any other counts as communication."
        ),
        None => format!("{noun} {runs} {verb} present."),
    }
}

/// The part of its time in which a GPU most exceeds the others' mean.
fn what_made_it_late(late: &Member, others: &[&Member]) -> Option<String> {
    let excess = |time: &dyn Fn(&Member) -> Nanos| {
        let theirs: Nanos = others.iter().map(|other| time(other)).sum();
        time(late) - Nanos(theirs.0 / others.len().max(1) as i64)
    };
    let under = |cause: Option<Cause>| {
        let time = |it: &Member| match cause {
            None => it.device.kernel_ns - it.device.exposed_communication_ns,
            _ => it.parts.iter().filter(|(key, _)| key.0 == cause).map(|(_, time)| *time).sum(),
        };
        (excess(&time), cause)
    };
    let (more, cause) = Cause::STALLS.map(Some).into_iter().chain([None]).map(under).max()?;
    let named = late.parts.keys().filter(|key| key.0 == cause && !key.1.is_empty());
    let named =
        named.map(|key| (excess(&|it| it.parts.get(key).copied().unwrap_or_default()), &key.1));
    let name =
        named.max().filter(|(own, _)| own.share_of(more) > 0.5).map(|(_, name)| quoted(name));
    let what = match cause {
        None => "in compute kernels".to_owned(),
        Some(cause) => format!("idle under {}", cause.label().to_lowercase()),
    };
    (more > Nanos::ZERO && !others.is_empty()).then(|| {
        format!(" It spent {more} more than the others {what}{}.", clause(", mostly in ", name, ""))
    })
}
