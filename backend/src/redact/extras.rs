//! What a link's maker may add to it: the log and the sources. Both are free text, from which
//! witnesses and environment values are kept out whatever the maker chose.

use std::cmp::Reverse;
use std::path::Path;

use ridgeline_model::api::{Attachment, RunConfig, RunLog, SourceFile};
use ridgeline_model::listing::{Listing, PASTED_SOURCE};
use ridgeline_model::text::file_name;
use ridgeline_model::{Config, LogLine, Nanos, Value};
use ridgeline_redact::commands;
use ridgeline_workloads::groth16::witness_files;

use super::{Scrubber, spec_of, variable_values};

/// A file is source code only if it is named like it. Data, such as JSON, can be a witness.
const SOURCE_EXTENSIONS: [&str; 18] = [
    "c", "cc", "circom", "cpp", "cu", "cuh", "cxx", "go", "h", "hpp", "inl", "jl", "js", "ptx",
    "py", "rs", "sh", "ts",
];
/// The most source code that is shown of one run.
const MAX_SOURCE_BYTES: u64 = 4 << 20;
/// This many digits in a row, decimal or hexadecimal, are a key or a field element, not a figure.
const SECRET_DIGITS: usize = 32;

/// The attachments that are named like source code, for as long as they fit.
pub fn sources(config: &RunConfig) -> Vec<&Attachment> {
    let witnesses = witnesses(config);
    let is_witness = |file: &Attachment| {
        let mut copies = config.attachments.iter().filter(|copy| copy.sha256 == file.sha256);
        copies.any(|copy| witnesses.contains(&copy.name))
    };
    let mut room = MAX_SOURCE_BYTES;
    let mut fits =
        |file: &Attachment| room.checked_sub(file.bytes).map(|left| room = left).is_some();
    config
        .attachments
        .iter()
        .filter(|it| is_source(&it.name) && !is_witness(it) && fits(it))
        .collect()
}

/// The code that is written into a config or its variants, as the parameter `source`.
pub fn inline_sources(config: &Config) -> Vec<SourceFile> {
    const NAME: &str = "source";
    let file = |value: &Value| match value {
        Value::Text(text) if !text.is_empty() => {
            Some(SourceFile { name: NAME.into(), text: text.clone() })
        }
        _ => None,
    };
    commands::values(config, NAME).filter_map(file).collect()
}

/// Whether someone's own program had a witness to read. Nothing tells what it made of it.
/// `has_one` is whether a file is one by its content, whatever it is called.
pub fn may_print_a_witness(config: &RunConfig, has_one: bool) -> bool {
    let has_one = has_one || !witnesses(config).is_empty();
    spec_of(&config.config).is_none_or(|spec| spec.runs_user_code && has_one)
}

/// The names of the files that are witnesses.
fn witnesses(config: &RunConfig) -> Vec<String> {
    let mut files = spec_of(&config.config).map_or(Vec::new(), |spec| config.config.files(&spec));
    files.retain(|name| extension(name) == "wtns" || name.to_lowercase().contains("witness"));
    files.extend(witness_files(&config.config));
    files
}

fn is_source(name: &str) -> bool {
    SOURCE_EXTENSIONS.contains(&&*extension(name))
}

fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What stands in for a log that cannot be shown.
pub fn withheld_log(because: &str) -> RunLog {
    let text = format!("This log is not shown under a share link, because {because}.");
    RunLog { lines: vec![LogLine { time_ns: Nanos(0), text }] }
}

/// Makes one run's log and sources fit for strangers.
pub struct Censor {
    scrubber: Scrubber,
    /// The values of environment variables, longest first.
    values: Vec<String>,
}

impl Censor {
    pub fn new(config: Option<&Config>, mut private_words: Vec<String>, salt: &str) -> Self {
        private_words.extend(config.map(commands::config_words).unwrap_or_default());
        // A kernel's macros are variables too, but words such as `float` belong in its source.
        let environment = |config| variable_values(config, |name| name == "env");
        let mut values = config.map(environment).unwrap_or_default();
        values.sort_by_key(|value| Reverse(value.len()));
        Self { scrubber: Scrubber::new(private_words, salt), values }
    }

    pub fn log(&self, log: RunLog) -> RunLog {
        let line = |LogLine { time_ns, text }| {
            let text = self.scrubber.hide_phrases(&text);
            let lines: Vec<String> = text.lines().map(|line| self.log_line(line)).collect();
            LogLine { time_ns, text: lines.join("\n") }
        };
        RunLog { lines: log.lines.into_iter().map(line).collect() }
    }

    /// Paths stay, since code is full of what looks like them.
    pub fn source(&self, file: &SourceFile) -> SourceFile {
        let name = file.name.rsplit('/').next().unwrap_or_default();
        SourceFile { name: self.hide_values(name), text: self.hide_values(&file.text) }
    }

    /// A listing with the text of those files that the link would show whole. An import has no
    /// other sources than its listing's.
    pub fn listing(&self, listing: Listing, config: Option<&RunConfig>) -> Listing {
        let shown = config.map(sources).unwrap_or_default();
        let is_shown = |file: &str, config: &RunConfig| {
            let is_named = |it: &&Attachment| file_name(&it.name) == file_name(file);
            let mut named = config.attachments.iter().filter(is_named);
            let is_known = file == PASTED_SOURCE || named.clone().next().is_some();
            is_known && named.all(|it| shown.contains(&it))
        };
        super::listing::copy(listing, &self.scrubber, |file, text| {
            let is_shown = is_source(file) && config.is_none_or(|config| is_shown(file, config));
            is_shown.then(|| self.hide_values(text))
        })
    }

    fn log_line(&self, line: &str) -> String {
        let line = self.hide_values(line);
        // A program that lists its environment also shows the runner's, whose values can have
        // spaces and are not known here.
        let line = match assigned_value(&line) {
            Some(start) => line[..start].to_owned() + &self.scrubber.stand_in(&line[start..]),
            None => line,
        };
        self.hide_long_numbers(&self.scrubber.scrub(&line))
    }

    /// Unlike a host's name, a value is hidden inside longer words too.
    fn hide_values(&self, text: &str) -> String {
        let hide = |text: String, value: &String| match text.contains(value) {
            true => text.replace(value, &self.scrubber.stand_in(value)),
            false => text,
        };
        self.values.iter().fold(text.to_owned(), hide)
    }

    fn hide_long_numbers(&self, text: &str) -> String {
        let numbers = text.split(|c: char| !c.is_ascii_hexdigit());
        let long = numbers.filter(|number| number.len() >= SECRET_DIGITS);
        long.fold(text.to_owned(), |text, it| text.replacen(it, &self.scrubber.stand_in(it), 1))
    }
}

/// Where the value starts after the first `NAME=`, `"NAME":` or `'NAME':` in capitals.
fn assigned_value(line: &str) -> Option<usize> {
    let in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    line.match_indices(['=', ':']).find_map(|(at, sign)| {
        let before = match sign {
            "=" => &line[..at],
            _ => line[..at].strip_suffix(['"', '\''])?,
        };
        let rest = before.trim_end_matches(in_name);
        let name = &before[rest.len()..];
        let is_name = name.len() > 1 && name.contains(|c: char| c.is_ascii_uppercase());
        (is_name && !rest.ends_with(char::is_alphabetic)).then_some(at + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_loses_variables_and_field_elements_and_keeps_its_figures() {
        let censor = Censor::new(None, Vec::new(), "salt");
        let element =
            "21888242871839275222246405745257275088548364400416034343698204186575808495616";
        for (line, shown, hidden) in [
            ("LANG=a b c".to_owned(), "LANG=", "a b c"),
            ("{'USER': 'some one'}".to_owned(), "{'USER':", " 'some one'}"),
            (format!("w1 is {element}"), "w1 is ", element),
        ] {
            let expected = format!("{shown}{}", censor.scrubber.stand_in(hidden));
            assert_eq!(censor.log_line(&line), expected);
        }
        let figures = "ERROR: step 3 took 1234567890 ns at N=4096, size=2";
        assert_eq!(censor.log_line(figures), figures);
    }
}
