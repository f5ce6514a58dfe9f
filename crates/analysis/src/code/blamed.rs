//! Which stacks are to blame for a stall, and which one made a call.

use std::collections::BTreeMap;

use ridgeline_model::trace::{ProcessId, Sample, Span, SpanKind, StackId, TrackId, TrackKind};
use ridgeline_model::{Cause, Nanos, TimeRange};
use ridgeline_names::frames::Task;
use ridgeline_names::ranges::is_autograd;

use crate::host::{Host, middle};
use crate::stalls::Stall;

/// How many of a process's threads, or of a trace's loader workers, are looked at for one stall.
const MOST_THREADS: usize = 64;
/// How far from a time a sample may be to stand for it. That is a few of the slowest periods.
const NEARBY: Nanos = Nanos(100_000_000);

/// A trace's stacks, ready to be asked.
pub(crate) struct Blamed<'a> {
    pub host: &'a Host<'a>,
    /// Each process's threads that run the user's code, its main thread first.
    users_threads: BTreeMap<ProcessId, Vec<TrackId>>,
    /// Each process's threads that run Python, of the user's or of a library's.
    python_threads: BTreeMap<ProcessId, Vec<TrackId>>,
    /// The threads that make batches for a data loader.
    fetchers: Vec<TrackId>,
    /// Each process's samples of the user's calls for a backward pass, in order.
    backward: BTreeMap<ProcessId, Vec<Sample>>,
}

impl<'a> Blamed<'a> {
    pub fn new(host: &'a Host<'a>) -> Self {
        let trace = host.trace;
        let (mut users_threads, mut fetchers) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let mut python_threads = BTreeMap::<_, Vec<_>>::new();
        for samples in trace.samples.chunk_by(|a, b| a.track == b.track) {
            let (id, meanings) =
                (samples[0].track, samples.iter().map(|it| host.meaning(it.stack)));
            if meanings.clone().any(|meaning| meaning.user.is_some()) {
                users_threads.entry(trace[id].process).or_default().push(id);
            }
            if meanings.clone().any(|meaning| meaning.has_python) {
                python_threads.entry(trace[id].process).or_default().push(id);
            }
            fetchers.extend(meanings.clone().any(|meaning| meaning.fetches).then_some(id));
        }
        for (process, threads) in &mut users_threads {
            threads.sort_by_key(|id| trace[*id].id != trace[*process].pid);
            threads.truncate(MOST_THREADS);
        }
        let mut backward = BTreeMap::<_, Vec<Sample>>::new();
        for sample in &trace.samples {
            let meaning = host.meaning(sample.stack);
            if meaning.user.is_some() && meaning.task == Some(Task::RunBackward) {
                backward.entry(trace[sample.track].process).or_default().push(*sample);
            }
        }
        backward.values_mut().for_each(|samples| samples.sort_by_key(|it| it.range.end));
        Self { host, users_threads, python_threads, fetchers, backward }
    }

    /// The stack that made a host span, or that launched device work.
    pub fn stack_of(&self, span: &Span) -> Option<StackId> {
        let trace = Some(self.host.trace).filter(|trace| !trace.stacks.is_empty())?;
        let call = span.launch.map_or(span, |call| &trace[call]);
        let (thread, time) = match trace[call.track].kind {
            TrackKind::ThreadState { thread } => {
                return trace.stack_at(thread, middle(call.range()));
            }
            // A sample is surest inside a call; anything longer has what it calls on top by then.
            _ if call.kind == SpanKind::Api => (call.track, middle(call.range())),
            _ => (call.track, call.start),
        };
        let own = call.stack.or_else(|| trace.stack_at(thread, time));
        let asking = || self.backward_call(thread, time).or_else(|| self.on_behalf(thread, time));
        own.filter(|it| self.is_users(*it)).or_else(asking).or(own)
    }

    /// The call that an autograd thread works for. A pass is often queued between two samples, so
    /// this is the nearest sample of such a call, and not the one at that time.
    fn backward_call(&self, thread: TrackId, time: Nanos) -> Option<StackId> {
        let track = &self.host.trace[thread];
        track.name.as_deref().filter(|name| is_autograd(name))?;
        let samples = self.backward.get(&track.process)?;
        let next = samples.partition_point(|sample| sample.range.end <= time);
        let around = samples[next.saturating_sub(1)..].iter().take(2);
        around.min_by_key(|it| distance(it, time)).map(|sample| sample.stack)
    }

    /// Divides a stall among the stacks that are to blame for it. Time with no stack is left out.
    pub fn divide(&self, stall: &Stall, emit: &mut impl FnMut(StackId, Nanos)) {
        let trace = self.host.trace;
        let wait = stall.after_wait.filter(|_| stall.cause != stall.activity);
        let call = stall.span.filter(|id| {
            let span = &trace[*id];
            span.launch.is_some() || (span.kind == SpanKind::Api && span.stack.is_some())
        });
        if let Some(span) = wait.or(call) {
            return self
                .stack_of(&trace[span])
                .into_iter()
                .for_each(|it| emit(it, stall.range.duration()));
        }
        let Some(thread) = stall.thread.filter(|_| stall.cause != Cause::Unknown) else { return };
        let others = self.holding_up(stall, thread);
        let sampled: Nanos = others.iter().map(|(_, time)| *time).sum();
        for (stack, time) in &others {
            emit(*stack, Nanos::from_f64(stall.range.duration().as_f64() * time.share_of(sampled)));
        }
        if others.is_empty() {
            let is_code = matches!(stall.activity, Cause::HostWork | Cause::PageMigration);
            self.sampled(thread, stall.range, is_code).for_each(|(stack, time)| emit(stack, time));
        }
    }

    /// The host callbacks of a thread's process that ran in a range.
    pub fn callbacks(
        &self,
        thread: TrackId,
        range: TimeRange,
    ) -> impl Iterator<Item = (StackId, Nanos)> {
        let trace = self.host.trace;
        let threads = self.users_threads.get(&trace[thread].process).into_iter().flatten();
        let samples = threads.flat_map(move |thread| trace.samples_of(*thread, range));
        samples
            .filter(|it| self.host.meaning(it.stack).is_callback)
            .map(move |it| (it.stack, overlap(it, range)))
    }

    /// What a thread itself ran in a range in which it made no call.
    pub fn own(&self, thread: TrackId, range: TimeRange) -> impl Iterator<Item = (StackId, Nanos)> {
        self.sampled(thread, range, true)
    }

    fn sampled(
        &self,
        thread: TrackId,
        range: TimeRange,
        is_outside_calls: bool,
    ) -> impl Iterator<Item = (StackId, Nanos)> {
        let samples = self.host.trace.samples_of(thread, range);
        let unsampled = samples.is_empty().then(|| self.on_behalf(thread, range.start)).flatten();
        let own = samples.iter().map(move |sample| {
            let time = sample.range.start.max(range.start);
            let is_spill = is_outside_calls && self.host.meaning(sample.stack).is_in_call;
            let nearest = is_spill.then(|| self.nearest_outside_calls(thread, time)).flatten();
            let stack = nearest.unwrap_or(sample.stack);
            let other = (!self.is_users(stack)).then(|| self.on_behalf(thread, time));
            (other.flatten().unwrap_or(stack), overlap(sample, range))
        });
        own.chain(unsampled.map(|stack| (stack, range.duration())))
    }

    /// A sample of a call may also cover the short time between calls, which a neighbour says more of.
    fn nearest_outside_calls(&self, thread: TrackId, time: Nanos) -> Option<StackId> {
        let near = self.host.trace.samples_of(thread, TimeRange::new(time - NEARBY, time + NEARBY));
        let outside = near.iter().filter(|it| !self.host.meaning(it.stack).is_in_call);
        outside.min_by_key(|it| distance(it, time)).map(|sample| sample.stack)
    }

    /// The threads besides a stall's own that may be to blame for it.
    pub fn others(&self, stall: &Stall, thread: TrackId) -> Vec<TrackId> {
        let process = self.host.trace[thread].process;
        let others = match (stall.cause, stall.holder) {
            (Cause::DataLoading, _) => &self.fetchers[..],
            (Cause::GilContention, _) => {
                self.python_threads.get(&process).map_or(&[][..], Vec::as_slice)
            }
            (_, Some(holder)) => return vec![holder],
            _ => &[],
        };
        others.iter().copied().filter(|other| *other != thread).take(MOST_THREADS).collect()
    }

    /// What the threads ran that a stall's own waited for.
    fn holding_up(&self, stall: &Stall, thread: TrackId) -> Vec<(StackId, Nanos)> {
        let Self { host, .. } = self;
        let range = stall.range;
        let fetches = |sample: &Sample| host.meaning(sample.stack).fetches;
        if stall.cause == Cause::DataLoading
            && host.trace.samples_of(thread, range).iter().any(fetches)
        {
            return Vec::new();
        }
        // A library's threads work for the line that waits for them.
        let mut own = host.trace.samples_of(thread, range).iter();
        let has_line = stall.cause == Cause::HostWork && own.any(|it| self.is_users(it.stack));
        let mut found = Vec::new();
        for other in self.others(stall, thread) {
            for sample in host.trace.samples_of(other, range) {
                let shared = sample.range.intersect(range).unwrap_or_default();
                let time = match stall.cause {
                    _ if has_line && !self.is_users(sample.stack) => Nanos::ZERO,
                    Cause::DataLoading if !fetches(sample) => Nanos::ZERO,
                    Cause::GilContention
                        if host.meaning(sample.stack).task == Some(Task::TakeGil) =>
                    {
                        Nanos::ZERO
                    }
                    // A thread that sleeps has let go of the GIL.
                    Cause::GilContention => host
                        .states
                        .of(other)
                        .map_or(shared.duration(), |it| it.running.covered(shared)),
                    _ => shared.duration(),
                };
                found.extend((time > Nanos::ZERO).then_some((sample.stack, time)));
            }
        }
        found
    }

    /// A thread with none of the user's code, such as autograd's, works for the main thread,
    /// unless that only waits for it to end.
    fn on_behalf(&self, thread: TrackId, time: Nanos) -> Option<StackId> {
        let main = self.users_threads.get(&self.host.trace[thread].process)?.first()?;
        let stack = self.host.trace.stack_at(*main, time).filter(|stack| self.is_users(*stack));
        stack.filter(|_| !self.host.states.is_joining(*main, time))
    }

    fn is_users(&self, stack: StackId) -> bool {
        self.host.meaning(stack).user.is_some()
    }
}

fn distance(sample: &Sample, time: Nanos) -> Nanos {
    (sample.range.start - time).max(time - sample.range.end)
}

/// How much of a sample lies in a range.
pub(crate) fn overlap(sample: &Sample, range: TimeRange) -> Nanos {
    sample.range.intersect(range).map_or(Nanos::ZERO, TimeRange::duration)
}
