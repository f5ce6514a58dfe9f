//! From a user's source to its kernels, with the compiler's errors at their lines.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ridgeline_config::kernel::Argument;
use ridgeline_cuda::{Capability, Cubin, CudaError, Nvrtc, Program, Source};
use ridgeline_model::listing::PASTED_SOURCE;
use ridgeline_model::{Params, Value};

use super::signature;

/// Stands between the defines and the source, which so keeps its own line numbers.
const FIRST_LINE: &str = "#line 1\n";
const ERRORS_SHOWN: usize = 5;

/// NVRTC has no standard headers, and has built in what a kernel uses of most of these.
const BUILT_IN: [&str; 8] =
    ["cuda.h", "cuda_runtime.h", "stdio.h", "cstdio", "math.h", "cmath", "stddef.h", "cstddef"];
const INTEGERS: &str = "#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
namespace std { using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::uint8_t;
using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::size_t; }
";

/// The case's files as the user wrote them, the main one first.
pub fn sources(params: &Params, attachments: &Path) -> Result<Vec<Source>> {
    let attached = |name: &String| {
        let bytes = std::fs::read(attachments.join(name));
        let bytes = bytes.with_context(|| format!("cannot read the attached file `{name}`"))?;
        Ok(source(name.clone(), ridgeline_model::text::decode(&bytes).into_owned()))
    };
    let pasted = params.get("source").and_then(Value::as_text).filter(|it| !it.trim().is_empty());
    let pasted = pasted.map(|text| Ok(source(PASTED_SOURCE, text.to_owned())));
    pasted.into_iter().chain(list(params, "files").iter().map(attached)).collect()
}

fn list<'a>(params: &'a Params, name: &str) -> &'a [String] {
    params.get(name).and_then(Value::as_list).unwrap_or_default()
}

/// The case's source, headers and options.
pub(super) fn program(
    params: &Params,
    attachments: &Path,
    defines: &[(String, String)],
) -> Result<Program> {
    let mut files = sources(params, attachments)?.into_iter();
    let mut program = Program::new(files.next().context("there is no source")?);
    program.headers = files.collect();

    let integers = ["stdint.h", "cstdint"].map(|name| source(name, INTEGERS));
    for header in BUILT_IN.map(|name| source(name, "")).into_iter().chain(integers) {
        if program.headers.iter().all(|own| own.name != header.name) {
            program.headers.push(header);
        }
    }
    program.options = list(params, "options").to_vec();
    // As options they would reach NVRTC's own header too, which one called `T` or `x` breaks.
    let macros: String =
        defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    program.main.text =
        format!("{macros}{FIRST_LINE}{}{}", program.main.text, signature::PROBE).into();
    Ok(program)
}

fn source(name: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Source {
    Source { name: name.into(), text: text.into() }
}

/// Compiles `program` with `kernels` in it, which must all take `arguments`.
pub(super) fn compile(
    program: &mut Program,
    capability: Capability,
    kernels: &[&str],
    arguments: &[Argument],
) -> Result<Cubin> {
    let names = kernels.iter().flat_map(|kernel| [(*kernel).to_owned(), signature::probe(kernel)]);
    program.names = names.collect();
    let includes = Nvrtc::for_card(capability)?.include_folders().into_iter();
    program.options.splice(..0, includes.map(|it| format!("--include-path={}", it.display())));
    let cubin = program.compile(capability).map_err(|error| match error {
        CudaError::Compile { log, .. } => {
            eprintln!("{log}");
            anyhow!(explain(program, &log))
        }
        other => other.into(),
    })?;
    for kernel in kernels {
        let probe = cubin.symbol(&signature::probe(kernel));
        signature::check(
            kernel,
            probe.context("the compiler did not describe the kernel")?,
            arguments,
        )?;
    }
    Ok(cubin)
}

/// The first errors of a log, each with its place and then the line that it is about.
fn explain(program: &Program, log: &str) -> String {
    let mut errors: Vec<String> = log.lines().filter_map(|line| error_in(program, line)).collect();
    errors.dedup();
    let rest = errors.len().saturating_sub(ERRORS_SHOWN);
    errors.truncate(ERRORS_SHOWN);
    errors.extend((rest > 0).then(|| format!("The log has {rest} more.")));
    if errors.is_empty() { format!("it does not compile:\n{log}") } else { errors.join("\n") }
}

/// Reads `file(7): error: message`, or `ptxas error : message`.
fn error_in(program: &Program, line: &str) -> Option<String> {
    let (place, message) = line.split_once("error").filter(|_| !line.starts_with(' '))?;
    let message = message.split_once(": ")?.1.trim();
    let Some((file, number)) = place.split_once("):").and_then(|(place, _)| place.rsplit_once('('))
    else {
        return (!place.contains("warning")).then(|| format!("it does not compile: {message}"));
    };
    let mut sources = program.headers.iter().chain([&program.main]);
    let Some(source) = sources.find(|source| source.name == file) else {
        return Some(match file {
            ridgeline_cuda::NAMES_FILE => {
                format!("`kernel` or `reference` names no kernel of the source: {message}")
            }
            _ => format!("line {number} of {file}: {message}"),
        });
    };
    let wrapped =
        source.text.strip_suffix(signature::PROBE).and_then(|it| it.split_once(FIRST_LINE));
    let own_lines = wrapped.map_or(&*source.text, |(_, own)| own).lines();
    let name = if file == PASTED_SOURCE { "the source" } else { file };
    Some(match own_lines.clone().nth(number.parse::<usize>().ok()?.checked_sub(1)?) {
        Some(code) => {
            format!("line {number} of {name}: {message}\n`{}`", code.trim().replace('`', "'"))
        }
        None => format!(
            "line {} of {name}, its last, leaves a bracket or a comment open",
            own_lines.count()
        ),
    })
}

#[cfg(test)]
mod tests;
