//! The names of C++ kernels and of host functions, made readable.

/// Nsight Compute writes the last, with no opening bracket.
const ANONYMOUS: [&str; 3] = ["(anonymous namespace)::", "<unnamed>::", "unnamed>::"];

/// Where the parts of a signature lie.
struct Signature {
    /// The name's start, after the return type.
    start: usize,
    /// The first template argument list, or else its parameters.
    arguments: Option<usize>,
    /// The parameter list.
    parameters: Option<usize>,
}

impl Signature {
    fn of(name: &str) -> Self {
        let (mut start, mut arguments, mut parameters, mut depth) = (0, None, None, 0_usize);
        for (at, letter) in name.char_indices() {
            let rest = &name[at..];
            let anonymous = ANONYMOUS.iter().find(|scope| rest.starts_with(**scope));
            match (letter, depth, anonymous) {
                _ if at < start => {}
                (_, 0, Some(scope)) => start = at + scope.len(),
                // What came before was the return type. A plain name may have spaces of its own.
                (' ', 0, _)
                    if &name[..at] == "void" || (arguments.is_some() && rest.ends_with(')')) =>
                {
                    (start, arguments) = (at + 1, None);
                }
                ('(', 0, _) => {
                    parameters = Some(at);
                    break;
                }
                ('<', ..) => (arguments, depth) = (arguments.or(Some(at)), depth + 1),
                ('>', ..) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        Self { start, arguments: arguments.or(parameters), parameters }
    }
}

/// For a sentence: the name without its return type, template arguments and parameters.
pub fn bare_kernel(name: &str) -> &str {
    let Signature { start, arguments, .. } = Signature::of(name);
    let bare = name.get(start..arguments.unwrap_or(name.len())).map(str::trim);
    bare.filter(|bare| !bare.is_empty()).unwrap_or(name)
}

/// For a list: the name without its return type, namespaces and parameters. Template arguments
/// stay, because they are often all that tells two kernels apart.
pub fn short_kernel(name: &str) -> String {
    let Signature { start, parameters, .. } = Signature::of(name);
    let end = parameters.filter(|_| name.ends_with(')'));
    match name.get(start..end.unwrap_or(name.len())) {
        Some(head) if !head.is_empty() && !head.ends_with(' ') => without_namespaces(head),
        // The parentheses hold a remark, not C++.
        _ => name.to_owned(),
    }
}

/// Whether a name holds `text`, which is in lower case, either in full or as a list shows it.
pub fn name_contains(name: &str, text: &str) -> bool {
    let name = name.to_lowercase();
    name.contains(text) || (name.contains("::") && short_kernel(&name).contains(text))
}

/// A host function in at most `chars` characters. Its namespaces go first, as its end says most.
pub fn short_function(name: &str, chars: usize) -> String {
    let short = match name.rmatch_indices("::").nth(1) {
        _ if name.chars().count() <= chars => name.to_owned(),
        Some((at, _)) if !name.contains(['<', '(']) => name[at + 2..].to_owned(),
        _ => without_namespaces(&name.replace("::<", "<")),
    };
    crate::text::shorten(&short, chars)
}

fn without_namespaces(name: &str) -> String {
    let name = ANONYMOUS.iter().fold(name.to_owned(), |name, scope| name.replace(scope, ""));
    let mut pieces = name.split("::");
    let mut short = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let before = short.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        match before.len() {
            // The qualifier is a template or a call, not a namespace.
            length if length == short.len() => short.push_str("::"),
            length => short.truncate(length),
        }
        short.push_str(piece);
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_function_loses_its_namespaces_and_keeps_its_own_name() {
        for (function, short) in [
            ("prover::witness", "prover::witness"),
            ("prover::groth16::gpu::Prover::prove", "Prover::prove"),
            ("std::sys::pal::unix::retry::<i32>", "retry<i32>"),
            ("<ark_ff::fp::Fp<T> as ark_ff::Field>::mul", "<Fp<T> as Field>::mul"),
        ] {
            assert_eq!(short_function(function, 24), short);
        }
    }

    #[test]
    fn a_signature_is_cut_down_to_its_name() {
        for (name, bare, short) in [
            ("enable_if<!T, void>::type gemv<int>(int)", "gemv", "gemv<int>"),
            ("void ntt::stage<fr, 8>(fr*)", "ntt::stage", "stage<fr, 8>"),
            (
                "void lib::(anonymous namespace)::map<4, lib::Add<float>>(int, void (*)(int))",
                "map",
                "map<4, Add<float>>",
            ),
            ("<unnamed>::saxpy(float)", "saxpy", "saxpy"),
            ("unnamed>::saxpy(float)", "saxpy", "saxpy"),
            ("Tile<8>::run(int)", "Tile", "Tile<8>::run"),
            ("gemm<float> n=4", "gemm", "gemm<float> n=4"),
        ] {
            assert_eq!((bare_kernel(name), &*short_kernel(name)), (bare, short));
        }
    }

    #[test]
    fn a_kernel_is_found_by_its_short_name_and_by_its_namespace() {
        let name = "void lib::Map<4, lib::Add<float>>(int)";
        let found = ["map<4, add<float>>", "lib::map", "map<8"].map(|it| name_contains(name, it));
        assert_eq!(found, [true, true, false]);
    }

    #[test]
    fn names_that_are_not_signatures_stay_whole() {
        for name in ["sgemm_128x64_nn", "Copy (host to device)", "(graph)", "odd)"] {
            assert_eq!(short_kernel(name), name);
        }
    }
}
