//! What a share link shows of a trace: every time and link, under scrubbed names.

use std::collections::BTreeSet;

use ridgeline_model::Trace;
use ridgeline_model::text::file_name;
use ridgeline_model::trace::{
    Counter, Detail, DetailId, Frame, Process, Span, SpanKind, Symbol, TraceBuilder, TraceDevice,
    Track, TrackKind,
};
use ridgeline_names::frames::python_frame;
use ridgeline_redact::{names, replace_word};

use super::{Rules, Scrubber};

/// The arguments that are shown although they are words. Any other is shown only if it is numbers.
const WORDED_ARGUMENTS: [&str; 3] = ["Input type", "Collective name", "dtype"];
/// The longest name that Linux keeps of a process or a thread.
const THREAD_NAME_BYTES: usize = 15;

pub(super) fn copy(trace: Trace, rules: &Rules) -> Trace {
    let scrubber = &rules.scrubber;
    let programs = program_names(&trace);
    let track = |(position, it)| track(position, it, &trace.processes, &programs, rules);
    let tracks = trace.tracks.into_iter().enumerate().map(track).collect();
    let mut tables = Tables {
        strings: &trace.strings,
        symbols: vec![[None; 2]; trace.strings.len()],
        builder: TraceBuilder::default(),
        rules,
    };
    let details: Vec<DetailId> = trace.details.iter().map(|it| tables.detail(it)).collect();
    let frames = trace.frames.iter().map(|it| tables.frame(it)).collect();
    let span = |span: Span| Span {
        start: span.start,
        end: span.end,
        name: tables.symbol(span.name, matches!(span.kind, SpanKind::Range | SpanKind::Mark)),
        track: span.track,
        kind: span.kind,
        launch: span.launch,
        detail: span.detail.map(|id| details[id.index()]),
        stack: span.stack,
    };
    let spans = trace.spans.into_iter().map(span).collect();
    let Trace { strings, details, .. } = tables.builder.finish();
    let processes = trace.processes.into_iter().enumerate();
    Trace {
        origin_unix_ns: trace.origin_unix_ns,
        origin_is_local: trace.origin_is_local,
        utc_offset_s: None,
        hosts: vec![None; trace.hosts.len()],
        processes: processes.map(|(position, it)| process(position, it)).collect(),
        devices: trace.devices.into_iter().map(|it| device(it, scrubber)).collect(),
        tracks,
        spans,
        strings,
        details,
        frames,
        stacks: trace.stacks,
        samples: trace.samples,
        edges: trace.edges,
        world_size: trace.world_size,
        counters: trace.counters.into_iter().map(|it| counter(it, scrubber)).collect(),
    }
}

/// New tables of strings and details, which hold only what the copy uses.
struct Tables<'a> {
    strings: &'a [String],
    /// The new symbol of each old one that has been scrubbed, as a fixed and as a chosen name.
    symbols: Vec<[Option<Symbol>; 2]>,
    builder: TraceBuilder,
    rules: &'a Rules,
}

impl Tables<'_> {
    fn symbol(&mut self, old: Symbol, is_chosen: bool) -> Symbol {
        *self.symbols[old.index()][usize::from(is_chosen)].get_or_insert_with(|| {
            let name = &self.strings[old.index()];
            // PyTorch names a call of a Python function after its file.
            let name = &match python_frame(name) {
                Some((file, line, function)) => format!("{}({line}): {function}", file_name(file)),
                None => name.clone(),
            };
            self.builder.intern(&match is_chosen {
                true => self.rules.chosen_name(name),
                false => self.rules.scrubber.scrub_name(name),
            })
        })
    }

    /// The user's executable is named like its process, which is private.
    fn frame(&mut self, frame: &Frame) -> Frame {
        let mut without_folders = |path: Symbol| {
            let name = file_name(&self.strings[path.index()]);
            self.builder.intern(&self.rules.scrubber.scrub_name(name))
        };
        Frame {
            file: frame.file.map(&mut without_folders),
            module: frame.module.filter(|_| !frame.is_users).map(without_folders),
            function: self.symbol(frame.function, false),
            line: frame.line,
            language: frame.language,
            is_users: frame.is_users,
        }
    }

    fn detail(&mut self, detail: &Detail) -> DetailId {
        let strings = self.strings;
        let shown = |(name, value): &&(Symbol, Symbol)| {
            let name = &*strings[name.index()];
            let is_private = || names::is_identity(name) || names::is_credential(name);
            WORDED_ARGUMENTS.contains(&name) || is_numbers(&strings[value.index()]) && !is_private()
        };
        let args = detail.args.iter().filter(shown);
        let copy = Detail {
            shape: detail.shape,
            transfer: detail.transfer,
            args: args
                .map(|(name, value)| (self.symbol(*name, false), self.symbol(*value, false)))
                .collect(),
        };
        self.builder.detail(&copy)
    }
}

/// Whether it is a number, or lists of them and of switches, as an operator's settings are. An IP
/// address is not, and neither is a key or a field element, which 64 bits do not hold.
fn is_numbers(text: &str) -> bool {
    let is_short = |item: &str| {
        item.trim_start_matches('-').split('.').next().is_some_and(|it| it.len() <= 20)
    };
    let is_number = |item: &str| item.parse::<f64>().is_ok() && is_short(item);
    let mut items = text.split(['[', ']', ',', ' ', '"']);
    items.all(|item| matches!(item, "" | "True" | "False") || is_number(item))
}

/// A process's name is its program or its host, and so is an id that is not a number.
fn process(position: usize, process: Process) -> Process {
    Process {
        host: process.host,
        pid: if is_numbers(&process.pid) { process.pid } else { format!("#{}", position + 1) },
        name: None,
        rank: process.rank,
        call_cost: process.call_cost,
    }
}

fn device(device: TraceDevice, scrubber: &Scrubber) -> TraceDevice {
    TraceDevice {
        host: device.host,
        ordinal: device.ordinal,
        name: scrubber.scrub_optional(device.name),
        sm_count: device.sm_count,
    }
}

fn is_main_thread(track: &Track, processes: &[Process]) -> bool {
    track.kind == TrackKind::Thread && track.id == processes[track.process.index()].pid
}

/// The forms in which threads inherit a process's name: whole, its program alone, and cut short.
fn program_names(trace: &Trace) -> BTreeSet<String> {
    let main_threads = trace.tracks.iter().filter(|it| is_main_thread(it, &trace.processes));
    // PyTorch writes `thread 12 (name)`.
    let inner = |name: &str| Some(name.split_once(" (")?.1.strip_suffix(')')?.to_owned());
    let mut whole: Vec<String> = main_threads.filter_map(|track| track.name.clone()).collect();
    whole.extend(whole.iter().filter_map(|name| inner(name)).collect::<Vec<_>>());
    let mut forms = BTreeSet::from_iter(whole);
    for process in &trace.processes {
        let id = Some(&process.pid).filter(|id| !is_numbers(id));
        for name in process.name.iter().chain(id) {
            let program = name.split(' ').next().and_then(|path| path.rsplit('/').next());
            for form in [Some(&**name), program].into_iter().flatten() {
                let cut = &form[..form.floor_char_boundary(THREAD_NAME_BYTES)];
                forms.extend([form, cut].map(str::to_owned));
            }
        }
    }
    forms.retain(|name| name.len() > 1);
    forms
}

/// A main thread is called what its process is, and other threads inherit that.
fn track(
    position: usize,
    track: Track,
    processes: &[Process],
    programs: &BTreeSet<String>,
    rules: &Rules,
) -> Track {
    let is_stream = matches!(track.kind, TrackKind::Stream { .. });
    let names_a_program = |text: &str| {
        let is_in = |it: &String| {
            text.starts_with(it) && it.len() == THREAD_NAME_BYTES
                || text.contains(it) && replace_word(text.to_owned(), it, String::new) != text
        };
        !is_stream && programs.iter().any(is_in)
    };
    let is_main = is_main_thread(&track, processes);
    let name = track.name.filter(|name| !is_main && !names_a_program(name));
    Track {
        process: track.process,
        kind: track.kind,
        id: match !is_numbers(&track.id) && names_a_program(&track.id) {
            true => format!("#{}", position + 1),
            false => rules.scrubber.scrub_name(&track.id),
        },
        name: name.map(|name| rules.chosen_name(&name)),
        affinity: track.affinity,
    }
}

fn counter(counter: Counter, scrubber: &Scrubber) -> Counter {
    Counter {
        name: scrubber.scrub_name(&counter.name),
        kind: counter.kind,
        unit: counter.unit,
        device: counter.device,
        process: counter.process,
        points: counter.points,
    }
}
