//! Turns raw stacks into the frames and stacks of a trace.

mod crates;
mod debug_info;
mod installed;
mod names;
mod ownership;

use std::path::Path;
use std::sync::Arc;

use ridgeline_model::trace::{Frame, FrameId, Language, StackId, TraceBuilder};
use ridgeline_names::frames::{is_library, unknown_package};
use ridgeline_tracer::stack::{Binary, Site};
use rustc_hash::FxHashMap;

use self::crates::Dependencies;
use self::debug_info::Function;
use self::ownership::Owner;
use crate::RawStack;
use crate::native::Modules;
use crate::stacks::Tree;

const GO_CALLS_C: &str = "runtime.asmcgocall";
/// The inner functions of the static CUDA runtime are named by a hash, and are left out.
const SCRAMBLED: &str = "libcudart_static_";

/// The frames of every site in a tree.
pub struct Symbols<'a> {
    tree: &'a Tree,
    /// In the order of the tree's sites.
    resolved: Vec<Resolved>,
    stacks: FxHashMap<RawStack, Option<StackId>>,
    cut: FxHashMap<RawStack, bool>,
}

/// A site's frames, outermost first: several where functions were inlined.
#[derive(Clone, Default)]
struct Resolved {
    frames: Vec<Frame>,
    /// Whose the binary is, for machine code.
    owner: Option<Owner>,
    is_named: bool,
}

impl<'a> Symbols<'a> {
    /// Reads each binary once, for all of its sites. `program` is the executable that was started,
    /// and `calls` are the stacks that called CUDA.
    pub fn resolve(
        tree: &'a Tree,
        calls: impl Iterator<Item = RawStack>,
        modules: &mut Modules,
        program: Option<&Path>,
        builder: &mut TraceBuilder,
    ) -> Self {
        let own_packages = installed::own_packages(tree, calls);
        let mut resolved = vec![Resolved::default(); tree.sites.len()];
        let mut native: FxHashMap<&Arc<Binary>, (Vec<usize>, Vec<u64>)> = FxHashMap::default();
        for (position, site) in tree.sites.iter().enumerate() {
            let frame = match site {
                Site::Native { binary, offset } => {
                    native.entry(binary).or_default().extend([(position, *offset)]);
                    continue;
                }
                Site::Python { function, file, line } => Frame {
                    file: Some(builder.intern(file)),
                    line: Some(*line).filter(|line| *line > 0),
                    language: Language::Python,
                    is_users: !is_library(file)
                        || unknown_package(file).is_some_and(|it| own_packages.contains(it)),
                    ..bare_frame(function, builder)
                },
                Site::Inferred(function) => bare_frame(function, builder),
            };
            resolved[position] = Resolved { frames: vec![frame], owner: None, is_named: true };
        }
        for (binary, (positions, offsets)) in native {
            let module = modules.open(binary, None);
            let owner = Owner::of(binary, module.as_deref(), program);
            let describe = |it| debug_info::describe(it, binary.path.as_ref(), owner, &offsets);
            let mut described = module.as_deref().and_then(describe).unwrap_or_default();
            let own = module.as_deref().filter(|_| owner == Owner::User);
            let dependencies = own.map(Dependencies::of).unwrap_or_default();
            described.resize_with(offsets.len(), Vec::new);
            for ((position, offset), functions) in positions.iter().zip(offsets).zip(described) {
                // By where it starts, all the samples of a function with no symbol add up.
                let start = || module.as_ref()?.function_start(offset);
                let address = || start().or_else(|| module.as_ref()?.address(offset));
                let unnamed = || format!("{:#x}", address().unwrap_or(offset));
                resolved[*position] =
                    resolve_native(binary, (owner, &dependencies), functions, unnamed, builder);
            }
        }
        Self { tree, resolved, stacks: FxHashMap::default(), cut: FxHashMap::default() }
    }

    /// The stack of a call, unless it ends where Go changed stacks to call C. The thread's samples
    /// go on from there, and so tell more.
    pub fn call_stack(&mut self, raw: RawStack, builder: &mut TraceBuilder) -> Option<StackId> {
        let is_cut = *self.cut.entry(raw).or_insert_with(|| {
            let first = self.resolved[self.tree.path(raw)[0]].frames.first();
            first.is_some_and(|first| builder.text(first.function) == GO_CALLS_C)
        });
        self.stack(raw, builder).filter(|_| !is_cut)
    }

    /// The stack in the trace, unless all of its frames are left out.
    pub fn stack(&mut self, raw: RawStack, builder: &mut TraceBuilder) -> Option<StackId> {
        *self.stacks.entry(raw).or_insert_with(|| {
            let sites = self.tree.path(raw).into_iter().map(|site| &self.resolved[site]);
            let mut frames = shown_frames(sites.collect());
            ownership::disown_kernel_stubs(&mut frames, builder);
            ownership::disown_generated_python(&mut frames, builder);
            let frames: Vec<FrameId> = frames.into_iter().map(|it| builder.frame(it)).collect();
            frames.into_iter().fold(None, |parent, frame| Some(builder.stack(parent, frame)))
        })
    }
}

fn bare_frame(function: &str, builder: &mut TraceBuilder) -> Frame {
    let (function, language) = (builder.intern(function), Language::Native);
    Frame { function, file: None, line: None, module: None, language, is_users: false }
}

fn resolve_native(
    binary: &Binary,
    (owner, dependencies): (Owner, &Dependencies),
    mut functions: Vec<Function>,
    unnamed: impl Fn() -> String,
    builder: &mut TraceBuilder,
) -> Resolved {
    let is_named = functions.iter().any(|function| function.name.is_some());
    if functions.iter().flat_map(|it| &it.name).any(|name| name.starts_with(SCRAMBLED)) {
        return Resolved { frames: Vec::new(), owner: Some(owner), is_named };
    }
    if functions.is_empty() {
        functions.push(Function::default());
    }
    let module = Some(builder.intern(binary.file_name()));
    let frame = |Function { name, file, line }| {
        let name = name.unwrap_or_else(&unnamed);
        Frame {
            is_users: owner == Owner::User
                && ownership::is_users(&name, file.as_deref())
                && (file.is_some() || !dependencies.have(&name)),
            file: file.map(|file| builder.intern(&file)),
            line,
            module,
            ..bare_frame(&name, builder)
        }
    };
    Resolved { frames: functions.into_iter().map(frame).collect(), owner: Some(owner), is_named }
}

/// Leaves out what would only lengthen a stack: the tracer with all that it calls, the interpreter
/// with what started it, and all but the first of a library's unnamed functions in a row.
fn shown_frames(mut sites: Vec<&Resolved>) -> Vec<Frame> {
    let own = sites.iter().position(|site| site.owner == Some(Owner::Tracer));
    sites.truncate(own.unwrap_or(sites.len()));
    if sites.iter().any(|site| site.owner.is_none()) {
        let is_start = |site: &&&Resolved| {
            site.owner.is_some() && !site.frames.iter().any(|frame| frame.is_users)
        };
        sites.drain(..sites.iter().take_while(is_start).count());
        sites.retain(|site| site.owner != Some(Owner::Interpreter));
    }
    let is_opaque = |site: &Resolved| !site.is_named && site.owner != Some(Owner::User);
    sites.dedup_by(|next, last| {
        is_opaque(next) && is_opaque(last) && next.frames[0].module == last.frames[0].module
    });
    sites.into_iter().flat_map(|site| site.frames.iter().copied()).collect()
}
