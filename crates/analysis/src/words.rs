//! Small parts of sentences.

use ridgeline_model::kernel_name::{bare_kernel, short_function, short_kernel};
use ridgeline_model::text::{listed, shorten};
use ridgeline_model::units::{counted, percent};
use ridgeline_model::{CodeFrame, Limit, Params, Value};

/// The longest name that a sentence can carry.
const NAME_CHARS: usize = 80;
/// What a parameter counts if its name is the plural of one of these.
const COUNTED: [&str; 12] = [
    "thread",
    "worker",
    "CPU",
    "GPU",
    "device",
    "stream",
    "path",
    "row",
    "column",
    "element",
    "chunk",
    "partition",
];

/// A name from the user's program, set apart from the words around it.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", shorten(name, NAME_CHARS))
}

/// "`collate`".
pub(crate) fn function_name(frame: &CodeFrame) -> String {
    quoted(&short_function(&frame.function, NAME_CHARS))
}

/// "`collate` (train.py:88)".
pub(crate) fn located(frame: &CodeFrame) -> String {
    function_name(frame) + &clause(" (", frame.place().map(|it| shorten(&it, NAME_CHARS)), ")")
}

/// `text` between two fixed parts, or nothing at all where there is no text.
pub(crate) fn clause(before: &str, text: Option<String>, after: &str) -> String {
    text.map_or_else(String::new, |text| format!("{before}{text}{after}"))
}

/// A sentence to follow a finding of the worst of `count` cases or GPUs, if there are others.
pub(crate) fn same_elsewhere(count: usize, preposition: &str, noun: &str) -> String {
    let others = (count > 1).then(|| counted(count as u64 - 1, &format!("other {noun}")));
    clause(&format!(" The same was found {preposition} "), others, ".")
}

/// "57% of the memory roof".
pub(crate) fn share_of_roof(share: f64, limit: Limit) -> String {
    format!("{} of the {} roof", percent(share), limit.label().replace("Memory", "memory"))
}

/// A case's name, cut down where it is long or a kernel's whole signature.
pub(crate) fn case_name(name: &str) -> String {
    // A remark in parentheses has no short form, and neither it nor a shell's `$(…)` is C++.
    let is_signature = name.starts_with("void ")
        || (name.ends_with(')') && short_kernel(name) != name && !name.contains("$("));
    shorten(if is_signature { bare_kernel(name) } else { name }, NAME_CHARS)
}

/// A case with those of its parameters that its label has: "transfer with pinned memory and 1 MiB".
pub(crate) fn case_in_words(name: &str, label: &str, params: &Params) -> String {
    // A table's label may have thousands of parameters, of which only the first are told.
    let shown = shorten(label.strip_prefix(name).unwrap_or_default(), 20 * NAME_CHARS);
    let telling = params.iter().filter(|(key, _)| shown.contains(&format!(" {key}=")));
    let settings = listed(telling.map(|(key, value)| setting(key, value)), "and");
    let settings = (!settings.is_empty()).then(|| shorten(&settings, NAME_CHARS));
    case_name(name) + &clause(" with ", settings, "")
}

fn setting(key: &str, value: &Value) -> String {
    let (name, text) = (key.replace('_', " "), value.label(key));
    let singular = key.strip_suffix('s').unwrap_or_default();
    let noun = COUNTED.iter().find(|noun| noun.eq_ignore_ascii_case(singular));
    match (value, noun) {
        (Value::Integer(count @ 0..), Some(noun)) => counted(count.unsigned_abs(), noun),
        (Value::Integer(1..), _) if key == "bytes" => {
            let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or_default());
            format!("{number} {unit}")
        }
        (Value::Bool(is_on), _) => format!("{name} {}", if *is_on { "on" } else { "off" }),
        _ if text.is_empty() => format!("no {name}"),
        // Arguments and variables name themselves.
        (Value::List(_), _) => text,
        // An adjective, such as "pinned" or "pageable".
        _ if text.ends_with("ed") || text.ends_with("able") => format!("{text} {name}"),
        _ => format!("{name} {text}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_reads_as_a_person_would_say_it() {
        for (key, value, words) in [
            ("log_size", 22.into(), "log size 22"),
            ("cpus", 1.into(), "1 CPU"),
            ("threads", 8.into(), "8 threads"),
            ("bytes", 1_000_000.into(), "1 MB"),
            ("curve", "bn254".into(), "curve bn254"),
            ("order", "sorted".into(), "sorted order"),
            ("overlap", false.into(), "overlap off"),
            ("args", Value::List(vec!["-j".into(), "4".into()]), "-j 4"),
            ("args", Value::List(Vec::new()), "no args"),
        ] {
            assert_eq!(setting(key, &value), words);
        }
    }

    #[test]
    fn only_a_signature_is_cut_down() {
        assert_eq!(case_name("saxpy<float>(float, float *)"), "saxpy");
        assert_eq!(case_name("enable_if<T, void>::type gemv<int, (bool)0>(int)"), "gemv");
        for name in ["sort<int>/1024", "Copy (host to device)", "make -j$(nproc)"] {
            assert_eq!(case_name(name), name);
        }
    }
}
