//! A function's name as its source has it.

use cpp_demangle::{DemangleOptions, Symbol};

/// What compilers and linkers append to the name of a function's copy, part or version.
const SUFFIXES: [&str; 8] =
    [".cold", ".constprop.", ".isra.", ".part.", ".llvm.", ".lto_priv.", ".abi0", "@"];
/// A longer name loses the arguments of its templates, which can fill pages.
const LONGEST_NAME: usize = 100;

/// A symbol, demangled and without parameters.
pub fn plain_name(symbol: &str) -> String {
    let suffix = SUFFIXES.iter().filter_map(|suffix| symbol.find(suffix)).min();
    let is_go = |at: &usize| symbol[*at..].starts_with(".cold") && !symbol.ends_with(".cold");
    let symbol = &symbol[..suffix.filter(|at| !is_go(at)).unwrap_or(symbol.len())];
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    let cpp = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let name = cpp.and_then(|cpp| cpp.demangle_with_options(&options).ok());
    let name = name.unwrap_or_else(|| symbol.to_owned());
    cython_name(&name).or_else(|| lambda_name(&name)).unwrap_or_else(|| match name {
        // Only a local class has no scope in its function's name.
        _ if name == "operator()" => "<lambda>".to_owned(),
        _ if name.len() > LONGEST_NAME => without_template_arguments(&name),
        _ => name,
    })
}

/// A C++ lambda's name after its function, without the parameters of either.
fn lambda_name(name: &str) -> Option<String> {
    let (scope, own) = name.split_once("::{lambda")?;
    let function = scope.strip_suffix(')').and_then(|it| Some(it.rsplit_once('(')?.0));
    (own.contains("}::operator()") && !scope.contains('<'))
        .then(|| format!("{}::<lambda>", function.unwrap_or(scope)))
}

/// A Cython function's name after its class or module. Each scope is written after its length, and
/// the function after that or a serial number.
fn cython_name(symbol: &str) -> Option<String> {
    let prefixes = ["__pyx_pw_", "__pyx_pf_", "__pyx_f_", "__pyx_getprop_"];
    let (mut rest, mut scope) = (prefixes.iter().find_map(|it| symbol.strip_prefix(it))?, None);
    loop {
        let name = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let length = rest[..rest.len() - name.len()].parse().unwrap_or(name.len());
        match name.split_at_checked(length) {
            Some((own, after)) if after.len() > 1 && after.starts_with('_') => {
                (scope, rest) = (Some(own), &after[1..]);
            }
            _ => return Some(format!("{}.{name}", scope?)),
        }
    }
}

fn without_template_arguments(name: &str) -> String {
    let (mut short, mut depth) = (String::new(), 0);
    for (at, character) in name.char_indices() {
        let is_operator = || name[..at].trim_end_matches(['<', '>', '-']).ends_with("operator");
        match character {
            '<' if !is_operator() => {
                short.push_str(if depth == 0 { "<…>" } else { "" });
                depth += 1;
            }
            '>' if depth > 0 && !is_operator() => depth -= 1,
            _ if depth == 0 => short.push(character),
            _ => {}
        }
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_mangling_parameters_and_suffixes() {
        for (symbol, name) in [
            ("_ZN6prover7witnessEPfi.cold", "prover::witness"),
            ("_Z5scaleIfEvPT_", "scale<float>"),
            ("_ZN6prover7witness17h0123456789abcdefE.llvm.42", "prover::witness"),
            ("pack.constprop.0", "pack"),
            ("pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"),
            ("__pyx_pw_5numpy_6random_10_generator_9Generator_33normal", "Generator.normal"),
            ("__pyx_f_4cupy_4cuda_6memory_alloc", "memory.alloc"),
            ("_ZL36__pyx_pw_4cupy_5_core_7ndarray_5itemP7_object", "ndarray.item"),
            ("operator()", "<lambda>"),
            ("_ZZ4mainENKUliE_clEi", "main::<lambda>"),
            ("_ZZ5proveiENKUlvE_clEv", "prove::<lambda>"),
            ("main.coldStart", "main.coldStart"),
        ] {
            assert_eq!(plain_name(symbol), name);
        }
    }

    #[test]
    fn an_operator_is_no_template_argument() {
        let name = "at::Map<std::pair<int, float> >::operator<<";
        assert_eq!(without_template_arguments(name), "at::Map<…>::operator<<");
    }
}
