//! What an upload can say about its files, and what they turn out to be.

use serde::{Deserialize, Serialize};

/// What imported files cannot say for themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct ImportHints {
    /// A table's columns: nvidia-smi's fields, or roles such as `name=op,time=median_ms`.
    pub columns: Option<String>,
    /// The time zone of an nvidia-smi log, such as `Europe/Berlin` or `UTC+2`.
    pub time_zone: Option<String>,
    /// The caller's own zone, which counts only where the files leave several open.
    pub uploader_zone: Option<String>,
}

impl ImportHints {
    /// These hints, with those of an `earlier` try where they say nothing.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            columns: self.columns.or(earlier.columns),
            time_zone: self.time_zone.or(earlier.time_zone),
            uploader_zone: self.uploader_zone.or(earlier.uploader_zone),
        }
    }
}

/// The answer to `POST /imports/survey`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Survey {
    /// Each file, in the order in which it was sent.
    pub files: Vec<SurveyedFile>,
    /// The runs that the files make, each as positions in `files`. The ranks of a job are one run,
    /// as is a trace with its nvidia-smi log or its graphs' capture.
    pub runs: Vec<Vec<usize>>,
}

/// What the start of a file says about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SurveyedFile {
    /// The file's format, if it is a known one.
    pub format: Option<String>,
    /// Whether the file holds only telemetry, as an nvidia-smi log does.
    pub is_log: bool,
    /// Whether the file is a trace of graphs being captured, and not replayed.
    #[serde(default)]
    pub is_capture: bool,
    /// The rank whose trace this is.
    pub rank: Option<u32>,
    /// When the file was recorded, if it says.
    pub recorded_at_ms: Option<i64>,
}

/// `GET /runs/{id}/columns`: the table whose columns an import could not tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HeaderlessTable {
    /// The cells of the first rows. Empty if the run has no such table.
    pub rows: Vec<Vec<String>>,
    /// The names that came with the upload, if any did.
    pub columns: Vec<String>,
    /// The table's own header, if it has one.
    #[serde(default)]
    pub headings: Vec<String>,
    /// A likely role for each of the `headings`.
    #[serde(default)]
    pub suggested: Vec<String>,
}

/// Reads names with commas between them, alone or in the nvidia-smi command that lists them.
pub fn column_names(text: &str) -> Vec<String> {
    let list = match text.split_once("query-gpu") {
        Some((_, rest)) => rest.trim_start_matches(['=', ' ']),
        None => text,
    };
    // A space after a comma is part of the list, and any other starts the next argument.
    let mut columns = Vec::new();
    for item in list.split(',') {
        let item = item.trim_matches(|c: char| c.is_whitespace() || "\"'\\".contains(c));
        let ending = item.split_once(char::is_whitespace).filter(|_| list != text);
        let name = ending.map_or(item, |(name, _)| name.trim_end_matches(['"', '\'']));
        columns.push(name.to_owned());
        if ending.is_some() {
            break;
        }
    }
    columns.pop_if(|name| name.is_empty());
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_read_from_a_list_or_from_the_command_that_wrote_them() {
        for text in [
            "timestamp, power.draw",
            " timestamp,power.draw,\n",
            "--query-gpu=timestamp,power.draw",
            "nvidia-smi --query-gpu=timestamp,power.draw --format=csv,noheader -l 1 > a,b.csv",
            "nvidia-smi --format=csv,noheader --query-gpu \"timestamp, power.draw\" -i 0,1",
            "nvidia-smi --query-gpu=timestamp,\\\npower.draw \\\n  --format=csv,nounits",
        ] {
            assert_eq!(column_names(text), ["timestamp", "power.draw"], "{text}");
        }
        assert!(column_names(" ").is_empty());
    }
}
