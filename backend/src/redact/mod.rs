//! The copy of a recording that share links are served from.
//!
//! Every struct is written out field by field, with no `..`, so a field that is added to the model
//! does not compile here until someone has decided whether strangers may see it.

mod environment;
pub mod extras;
mod listing;
mod trace;

use ridgeline_model::{
    CaseStatus, Config, Header, KernelUse, Measurement, Metric, Paired, ParamKind, Params,
    Recording, Requirements, Source, Traits, Value, Variant, WorkloadSpec,
};
pub use ridgeline_redact::Scrubber;
use ridgeline_redact::commands::{self, SHORTEST_PRIVATE_WORD};
use ridgeline_redact::names;

/// Said in place of an error, which can quote anything that a program printed.
pub const HIDDEN_ERROR: &str = "It failed. The reason is not shown under a share link.";
const HIDDEN_REASON: &str = "The reason is not shown under a share link.";

/// The allow-listed copy, which reuses the spans' memory and so costs one pass over them.
pub fn recording(recording: Recording, salt: &str) -> Recording {
    let (source, words) = (recording.header.source.clone(), private_words(&recording));
    let output = Scrubber::new([words.clone(), commands::words(&source)].concat(), salt);
    let spec = source.config().and_then(spec_of);
    copy(recording, &Rules { source, spec, scrubber: Scrubber::new(words, salt), output })
}

fn copy(recording: Recording, rules: &Rules) -> Recording {
    let measurements = recording.measurements.into_iter();
    Recording {
        header: header(recording.header, rules),
        environment: environment::copy(recording.environment, &rules.scrubber),
        roofs: recording.roofs,
        measurements: measurements.map(|case| measurement(case, rules)).collect(),
        trace: trace::copy(recording.trace, rules),
        log: Vec::new(),
        warnings: recording.warnings.iter().map(|warning| rules.warning(warning)).collect(),
        base: recording.base.map(|base| Box::new(copy(*base, rules))),
        // Checks name paths and the state of the host.
        health: Vec::new(),
    }
}

/// The words in a recording that name a machine, a job, a file or a setting of its owner's.
pub fn private_words(recording: &Recording) -> Vec<String> {
    let environment = &recording.environment;
    let hosts = recording.trace.hosts.iter().chain([&environment.host.name]).flatten();
    let short = |host: &String| host.split('.').next().unwrap_or_default().to_owned();
    let mut words: Vec<String> = hosts.flat_map(|host| [host.clone(), short(host)]).collect();
    words.extend(environment.gpus.iter().filter_map(|gpu| gpu.uuid.clone()));
    words.extend(environment.slurm.as_ref().and_then(|slurm| slurm.job_id.clone()));
    match &recording.header.source {
        Source::Imported { files, .. } => words.extend(files.iter().cloned()),
        Source::Config { config, .. } => {
            words.extend(private_values(config));
            if config.paired.is_some() {
                words.extend(private_values(&config.as_measured()));
            }
        }
        Source::Traced { .. } | Source::Other => {}
    }
    words.extend(recording.base.iter().flat_map(|base| private_words(base)));
    words
}

/// A config's attached files, the values of its environment variables, and its swept texts.
fn private_values(config: &Config) -> Vec<String> {
    let mut values = variable_values(config, |_| true);
    values.extend(spec_of(config).iter().flat_map(|spec| config.files(spec)));
    values.extend(swept_texts(config));
    values
}

/// The swept values that a link hides, as they stand in a case's label. Warnings and spans quote
/// that label, and a value can be a command line or a kernel's source.
fn swept_texts(config: &Config) -> Vec<String> {
    let spec = spec_of(config);
    let swept = config.sweep.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it)));
    let hidden = swept.filter(|(name, value)| match value {
        Value::Bool(_) | Value::Integer(_) | Value::Float(_) => false,
        Value::Text(text) => !text.is_empty() && !is_choice(spec.as_ref(), name, text),
        Value::List(texts) => !texts.is_empty(),
    });
    hidden.map(|(name, value)| format!("{name}={}", value.label(name))).collect()
}

/// The values in those tables of variables, in a config and its variants, whose name is `wanted`.
/// Each line of one counts as a value of its own.
fn variable_values(config: &Config, wanted: fn(&str) -> bool) -> Vec<String> {
    let spec = spec_of(config);
    let params = spec.iter().flat_map(|spec| &spec.params);
    let variants = config.paired.iter().flat_map(Paired::variants);
    params
        .filter(|param| param.kind == ParamKind::Variables && wanted(&param.name))
        .flat_map(|param| config.values(param, ridgeline_model::DeviceKind::Cuda))
        .filter_map(Value::as_list)
        .flatten()
        .filter_map(|variable| Some(variable.split_once('=')?.1))
        .flat_map(str::lines)
        .map(|value| value.trim().to_owned())
        .filter(|value| value.len() >= SHORTEST_PRIVATE_WORD)
        .chain(variants.flat_map(|variant| variable_values(&config.of_variant(variant), wanted)))
        .collect()
}

fn spec_of(config: &Config) -> Option<WorkloadSpec> {
    ridgeline_workloads::find(&config.workload)
}

fn header(header: Header, rules: &Rules) -> Header {
    let source = match header.source {
        Source::Config { config, .. } => {
            let config = Box::new(rules.config(&config));
            let text = ridgeline_config::to_toml(&config);
            Source::Config { text, config }
        }
        Source::Traced { .. } => Source::Traced { command: Vec::new() },
        Source::Imported { formats, .. } => Source::Imported {
            formats: formats.iter().map(|format| rules.scrubber.scrub(format)).collect(),
            files: Vec::new(),
        },
        Source::Other => Source::Other,
    };
    // Any other run is named after a file or a command, and profilers name files after the host.
    let name = match &source {
        Source::Config { config, .. } => config.title().to_owned(),
        Source::Traced { .. } => "Traced program".to_owned(),
        Source::Imported { .. } | Source::Other => source.label(),
    };
    Header {
        name: Some(name),
        traits: match source.config() {
            Some(config) => ridgeline_workloads::traits(config),
            None => Traits { contest: None, ..header.traits },
        },
        source,
        recorded_at_ms: header.recorded_at_ms,
        error: header.error.map(|_| HIDDEN_ERROR.to_owned()),
    }
}

fn measurement(case: Measurement, rules: &Rules) -> Measurement {
    let scrubber = &rules.scrubber;
    let is_command = commands::is_named_after_command(&rules.source, &case);
    // A command's parameters are parts of its arguments.
    let argument = |(name, value): (String, Value)| match value {
        Value::Text(text) if is_command => (name, Value::Text(scrubber.stand_in(&text))),
        other => (name, other),
    };
    let metric = |metric: Metric| Metric {
        name: if metric.has_label() { metric.name } else { scrubber.scrub_name(&metric.name) },
        value: metric.value,
        unit: metric.unit,
    };
    let kernel = |kernel: KernelUse| KernelUse {
        name: scrubber.scrub_name(&kernel.name),
        shape: kernel.shape,
        spill_bytes: kernel.spill_bytes,
        stated_blocks_per_sm: kernel.stated_blocks_per_sm,
        counters: kernel.counters.into_iter().map(metric).collect(),
    };
    Measurement {
        name: match is_command {
            true => format!("Command {}", scrubber.stand_in(&case.name)),
            false => rules.chosen_name(&case.name),
        },
        params: rules.all(&case.params).into_iter().map(argument).collect(),
        status: case.status,
        reason: case.reason.map(|reason| rules.reason(case.status, &reason)),
        repetitions: case.repetitions,
        stated_time_ns: case.stated_time_ns,
        work: case.work,
        verified: case.verified,
        clock: case.clock,
        metrics: case.metrics.into_iter().map(metric).collect(),
        counted: case.counted,
        kernels: case.kernels.into_iter().map(kernel).collect(),
        roofs: case.roofs,
        listings: (case.listings.into_iter())
            .map(|it| listing::copy(it, scrubber, |_, _| None))
            .collect(),
    }
}

/// Decides which names, messages and values of parameters are shown.
struct Rules {
    /// The source as it was recorded.
    source: Source,
    spec: Option<WorkloadSpec>,
    scrubber: Scrubber,
    /// Also hides the words of the command line, for what a program wrote as it ran.
    output: Scrubber,
}

impl Rules {
    /// A name that a program can have made from its arguments, as it cannot a kernel's.
    fn chosen_name(&self, name: &str) -> String {
        let is_declared = commands::is_declared(&self.source, name);
        if is_declared { &self.scrubber } else { &self.output }.scrub_name(name)
    }

    /// Where several files were read, a warning starts with the name of its own.
    fn warning(&self, warning: &str) -> String {
        let is_file = |name: &str| match &self.source {
            Source::Imported { files, .. } => files.iter().any(|file| file == name),
            _ => !name.contains(' '),
        };
        let (file, rest) = match warning.split_once(": ").filter(|(name, _)| is_file(name)) {
            Some((file, rest)) => (self.scrubber.stand_in(file) + ": ", rest),
            None => (String::new(), warning),
        };
        file + &self.scrubber.scrub_warning(rest)
    }

    /// Only a built-in workload's reason for skipping a case is in Ridgeline's own words.
    fn reason(&self, status: CaseStatus, reason: &str) -> String {
        let is_built_in = self.spec.as_ref().is_some_and(|spec| !spec.runs_user_code);
        match status {
            CaseStatus::Failed | CaseStatus::Other => HIDDEN_ERROR.to_owned(),
            _ if is_built_in => self.scrubber.scrub(reason),
            _ => HIDDEN_REASON.to_owned(),
        }
    }

    fn config(&self, config: &Config) -> Config {
        let axis = |(name, values): (&String, &Vec<Value>)| {
            let values = values.iter().map(|value| self.value(name, value));
            (self.scrubber.scrub(name), values.collect())
        };
        Config {
            name: config.name.as_deref().map(|name| self.scrubber.scrub_name(name)),
            workload: self.scrubber.scrub(&config.workload),
            device: config.device,
            requires: Requirements {
                card: self.scrubber.scrub_optional(config.requires.card.clone()),
                memory: config.requires.memory,
                count: config.requires.count,
                labels: Vec::new(),
                uuid: None,
            },
            exclusive: config.exclusive,
            repeats: config.repeats,
            timeout: config.timeout,
            cold: config.cold,
            counters: config.counters,
            max_noise: config.max_noise,
            budget: config.budget,
            constraints: config.constraints.iter().map(|it| self.scrubber.stand_in(it)).collect(),
            project: None,
            commit: None,
            branch: None,
            tags: Vec::new(),
            params: self.all(&config.params),
            sweep: config.sweep.iter().map(axis).collect(),
            paired: (config.paired.as_ref())
                .map(|it| Paired { base: self.variant(&it.base), new: self.variant(&it.new) }),
        }
    }

    fn variant(&self, variant: &Variant) -> Variant {
        let folder = variant.folder.as_deref().map(|folder| self.scrubber.stand_in(folder));
        Variant { params: self.all(&variant.params), folder }
    }

    fn all(&self, params: &Params) -> Params {
        let param =
            |(name, value): (&String, &Value)| (self.scrubber.scrub(name), self.value(name, value));
        params.iter().map(param).collect()
    }

    fn value(&self, name: &str, value: &Value) -> Value {
        // A config's text is anything that someone typed. A tool's is mostly a type or a mode.
        let is_typed = self.source.config().is_some();
        let is_private = !is_typed && (names::is_credential(name) || names::is_identity(name));
        match value {
            Value::Integer(number) if is_private => {
                Value::Text(self.scrubber.stand_in(&number.to_string()))
            }
            Value::Bool(_) | Value::Integer(_) | Value::Float(_) => value.clone(),
            Value::Text(text) if text.is_empty() || is_choice(self.spec.as_ref(), name, text) => {
                value.clone()
            }
            Value::Text(text) if !is_typed && !is_private => {
                Value::Text(self.scrubber.scrub_name(text))
            }
            Value::Text(text) => Value::Text(self.scrubber.stand_in(text)),
            Value::List(texts) if texts.is_empty() => value.clone(),
            Value::List(texts) => Value::List(vec![self.scrubber.stand_in(&texts.join("\0"))]),
        }
    }
}

fn is_choice(spec: Option<&WorkloadSpec>, name: &str, text: &str) -> bool {
    let param = spec.and_then(|spec| spec.param(name));
    matches!(param.map(|param| &param.kind),
        Some(ParamKind::Choice { choices }) if choices.iter().any(|choice| choice == text))
}
