//! The functions, files and lines at a binary's addresses, from its symbols and its DWARF.

use std::borrow::Cow;
use std::convert::Infallible;
use std::io::Read;
use std::path::{Path, PathBuf};

use addr2line::Context;
use gimli::{DwarfSections, EndianSlice, LittleEndian, SectionId};
use memmap2::Mmap;
use object::{CompressionFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::names::plain_name;
use super::ownership::Owner;
use crate::native::{Elf, Module, map};

const DEBUG_FOLDER: &str = "/usr/lib/debug";

/// What is known of a function at one address.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Function {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// The functions at each of a file's offsets: the one that was called, then those inlined in it.
pub fn describe(
    module: &Module,
    path: &Path,
    owner: Owner,
    offsets: &[u64],
) -> Option<Vec<Vec<Function>>> {
    let elf = module.elf()?;
    let addresses: Vec<u64> = offsets.iter().map(|it| module.address(*it).unwrap_or(0)).collect();
    let separate = (!elf.has_debug_symbols()).then(|| separate_file(&elf, path)).flatten();
    let separate = separate.as_deref().and_then(|bytes| Elf::parse(bytes).ok());
    let symbols = symbols([Some(&elf), separate.as_ref()].into_iter().flatten(), &addresses);
    // Unpacking a system library's DWARF takes longer than all the rest, for lines that nobody edits.
    let debug = match owner {
        Owner::User => Some(separate.as_ref().unwrap_or(&elf)),
        Owner::Library => Some(&elf),
        Owner::Interpreter | Owner::Tracer => None,
    };
    let load = |id| Ok::<_, Infallible>(debug.and_then(|elf| section(elf, id)).unwrap_or_default());
    let Ok(sections) = DwarfSections::load(load);
    let lines = Context::from_dwarf(sections.borrow(|it| EndianSlice::new(it, LittleEndian))).ok();
    let at = |(address, symbol): (&u64, Option<&str>)| {
        let mut functions = lines.as_ref().map(|it| inlined(it, *address)).unwrap_or_default();
        if functions.is_empty() {
            functions.push(Function::default());
        }
        // DWARF may have only the last part of a name, such as `operator()`.
        functions[0].name = symbol.map(plain_name).or(functions[0].name.take());
        functions
    };
    Some(addresses.iter().zip(symbols).map(at).collect())
}

fn inlined(lines: &Context<EndianSlice<LittleEndian>>, address: u64) -> Vec<Function> {
    let mut frames = lines.find_frames(address).skip_all_loads().ok();
    let frames = std::iter::from_fn(|| frames.as_mut()?.next().ok()?);
    let function = |frame: addr2line::Frame<_>| Function {
        name: frame.function.and_then(|name| Some(plain_name(&name.raw_name().ok()?))),
        file: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
        line: frame.location.and_then(|location| location.line).filter(|line| *line > 0),
    };
    let mut functions: Vec<Function> = frames.map(function).collect();
    functions.reverse();
    // GCC describes a function that it has specialised as inlined in itself.
    functions.dedup();
    functions
}

/// The symbol around each address. Of a function's aliases, the plainest is taken.
fn symbols<'a: 'b, 'b>(
    files: impl Iterator<Item = &'b Elf<'a>>,
    addresses: &[u64],
) -> Vec<Option<&'a str>> {
    let mut order: Vec<usize> = (0..addresses.len()).collect();
    order.sort_unstable_by_key(|position| addresses[*position]);
    let oddness = |name: &str| (name.len() - name.trim_start_matches('_').len(), name.len());
    let mut names = vec![None; addresses.len()];
    let all = files.flat_map(|elf| elf.symbols().chain(elf.dynamic_symbols()));
    for symbol in all.filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let first = order.partition_point(|position| addresses[*position] < symbol.address());
        let is_inside = |it: &&usize| addresses[**it] - symbol.address() < symbol.size();
        for position in order[first..].iter().take_while(is_inside) {
            let candidates = names[*position].into_iter().chain(symbol.name().ok());
            names[*position] = candidates.min_by_key(|name| oddness(name));
        }
    }
    names
}

fn section<'a>(elf: &Elf<'a>, id: SectionId) -> Option<Cow<'a, [u8]>> {
    let packed = elf.section_by_name(id.name())?.compressed_data().ok()?;
    let reader: Box<dyn Read> = match packed.format {
        CompressionFormat::None => return Some(packed.data.into()),
        CompressionFormat::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed.data)),
        CompressionFormat::Zstandard => Box::new(zstd::Decoder::new(packed.data).ok()?),
        _ => return None,
    };
    let mut bytes = Vec::new();
    reader.take(packed.uncompressed_size).read_to_end(&mut bytes).ok()?;
    Some(bytes.into())
}

/// The debug information that was split off a binary, looked for where GDB looks.
fn separate_file(elf: &Elf, path: &Path) -> Option<Mmap> {
    let build_id = elf.build_id().ok().flatten();
    let mut candidates: Vec<PathBuf> = Vec::new();
    if let Some((first, rest)) = build_id.and_then(<[u8]>::split_first) {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        candidates.push(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug").into());
    }
    let link = elf.gnu_debuglink().ok().flatten().and_then(|(name, _)| str::from_utf8(name).ok());
    if let Some((name, folder)) = link.zip(path.parent()) {
        let mirror = format!("{DEBUG_FOLDER}{}", folder.display()).into();
        candidates.extend([folder.into(), folder.join(".debug"), mirror].map(|it| it.join(name)));
    }
    let is_of_this_build =
        |bytes: &Mmap| Elf::parse(bytes).is_ok_and(|it| it.build_id().ok().flatten() == build_id);
    candidates.iter().filter_map(|path| Some(map(path)?.0)).find(is_of_this_build)
}
