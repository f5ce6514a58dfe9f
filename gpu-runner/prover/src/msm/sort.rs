//! The buffers and launches of `sort.cu`.

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR as SHARED_BYTES_OF_SM;
use cudarc::driver::{CudaFunction, CudaSlice, LaunchConfig, PushKernelArg};
use ridgeline_cuda::{CudaError, Gpu, Program, allow_shared_bytes, grid, source};

use super::Bases;
use super::plan::Layout;
use crate::Curve;
use crate::field::{Scalar, with_fields};

const THREADS: u32 = 512;
/// So that one block waits for memory while another works in shared memory.
const BLOCKS_PER_SM: u32 = 2;
/// 16 KiB of counters, which leaves most of the shared memory to the entries.
const SHARED_KEY_BITS: u32 = 12;
/// Their digits about fill a block's shared memory at the widest windows.
const MOST_SCALARS: u32 = 1024;
/// What a block needs beside its entries: the counters, the list of its scalars, a few words, and
/// the driver's kibibyte.
const OTHER_SHARED_BYTES: u32 = (4 << SHARED_KEY_BITS) + 2 * MOST_SCALARS + 256 + 1024;
const ENTRY_BYTES: u32 = size_of::<u64>() as u32;

pub(super) fn program(curve: Curve) -> Program {
    with_fields(Program::new(source!("sort.cu")), curve)
        .header(source!("entry.cuh"))
        .header(source!("tiles.cuh"))
        .define("THREADS", THREADS)
        .define("MOST_SCALARS", MOST_SCALARS)
        .define("SHARED_KEYS", 1 << SHARED_KEY_BITS)
        .define("BLOCKS_PER_SM", BLOCKS_PER_SM)
}

/// The first level of the sort: a bucket's bin is its number without the lowest `shift` bits.
#[derive(Clone, Copy)]
struct Bins {
    count: u32,
    shift: u32,
}

impl Bins {
    /// Each level takes half the bits, as long as shared memory has a counter for every bin.
    fn of(layout: Layout) -> Self {
        let bits = layout.buckets().next_power_of_two().ilog2();
        let shift = (bits / 2).max(bits.saturating_sub(SHARED_KEY_BITS));
        Self { count: layout.buckets().div_ceil(1 << shift), shift }
    }

    /// The buckets, with those that fill up the last bin.
    fn keys(self) -> usize {
        (self.count as usize) << self.shift
    }
}

/// Entries in the order of their buckets, once the stream gets there.
pub(crate) struct Sorted<'a> {
    pub(super) layout: Layout,
    /// No more than this many.
    pub(super) most_entries: usize,
    pub(super) entries: &'a CudaSlice<u64>,
    /// Where each bucket's entries end.
    pub(super) ends: &'a CudaSlice<u32>,
}

/// Sorts on one stream, for one list of scalars at a time.
#[derive(Debug)]
pub(crate) struct Sorter {
    gpu: Gpu,
    count_bins: CudaFunction,
    fill_bins: CudaFunction,
    count_buckets: CudaFunction,
    fill_buckets: CudaFunction,
    find_starts: CudaFunction,
    list_chosen: CudaFunction,
    /// The entries that fit in a block's shared memory. The more, the longer the stretches it writes.
    tile_entries: u32,
    binned: CudaSlice<u64>,
    sorted: CudaSlice<u64>,
    /// Each of these holds counts, then starts, and when its level is filled, ends.
    bin_ends: CudaSlice<u32>,
    ends: CudaSlice<u32>,
}

impl Sorter {
    /// With room for any of `all`, which are of one curve.
    pub fn new(gpu: &Gpu, all: &[&Bases]) -> Result<Self, CudaError> {
        let module = gpu.load(&program(all[0].plan.group.curve))?;
        let entries = all.iter().map(|bases| bases.plan.most_entries()).fold(0, usize::max);
        let keys = all.iter().map(|bases| Bins::of(bases.plan.layout).keys()).fold(0, usize::max);
        let shared_bytes = gpu.context.attribute(SHARED_BYTES_OF_SM)?.unsigned_abs();
        let tile_entries = (shared_bytes / BLOCKS_PER_SM - OTHER_SHARED_BYTES) / ENTRY_BYTES;
        let load_filling = |name| {
            let kernel = module.load_function(name)?;
            allow_shared_bytes(&kernel, tile_entries * ENTRY_BYTES).map(|()| kernel)
        };
        Ok(Self {
            gpu: gpu.clone(),
            tile_entries,
            count_bins: module.load_function("msm_count_bins")?,
            fill_bins: load_filling("msm_fill_bins")?,
            count_buckets: module.load_function("msm_count_buckets")?,
            fill_buckets: load_filling("msm_fill_buckets")?,
            find_starts: module.load_function("msm_find_starts")?,
            list_chosen: module.load_function("msm_list_chosen")?,
            binned: gpu.stream.alloc_zeros(entries)?,
            sorted: gpu.stream.alloc_zeros(entries)?,
            bin_ends: gpu.stream.alloc_zeros(1 << SHARED_KEY_BITS)?,
            ends: gpu.stream.alloc_zeros(keys)?,
        })
    }

    /// Queues the sort of the digits of a scalar for each of `bases`, but for those whose bit is
    /// set in `taken`.
    pub fn sort(
        &mut self,
        bases: &Bases,
        scalars: &CudaSlice<Scalar>,
        taken: Option<&CudaSlice<u32>>,
    ) -> Result<Sorted<'_>, CudaError> {
        let (plan, stream) = (&bases.plan, &self.gpu.stream);
        let (layout, bins, most_entries) =
            (plan.layout, Bins::of(plan.layout), plan.most_entries());
        assert!(scalars.len() >= plan.size, "every point has a scalar");
        assert!(taken.is_none_or(|taken| taken.len() >= bases.absent.len()), "and a bit");
        assert!(most_entries <= self.sorted.len(), "a sorter is made for its bases");
        stream.memset_zeros(&mut self.bin_ends)?;
        stream.memset_zeros(&mut self.ends.slice_mut(..bins.keys()))?;

        let (size, null) = (plan.size as u32, 0u64);
        let tiles = |items: usize, length: u32, fills: bool| LaunchConfig {
            shared_mem_bytes: if fills { self.tile_entries * ENTRY_BYTES } else { 0 },
            ..grid(items.div_ceil(length as usize) as u32, THREADS)
        };
        let over_digits = |kernel, binned: Option<&CudaSlice<u64>>| {
            let length = MOST_SCALARS.min(self.tile_entries / plan.digits);
            let mut launch = stream.launch_builder(kernel);
            if let Some(binned) = binned {
                launch.arg(binned);
            }
            launch.arg(&self.bin_ends).arg(scalars).arg(&bases.absent);
            match taken {
                Some(taken) => launch.arg(taken),
                None => launch.arg(&null),
            };
            launch.arg(&size).arg(&layout.window).arg(&layout.sets).arg(&bins.shift).arg(&length);
            // SAFETY: the arguments are those of either kernel, and their lengths were checked.
            unsafe { launch.launch(tiles(plan.size, length, binned.is_some())) }
        };
        let over_entries = |kernel, sorted: Option<&CudaSlice<u64>>| {
            let mut launch = stream.launch_builder(kernel);
            if let Some(sorted) = sorted {
                launch.arg(sorted);
            }
            launch.arg(&self.ends).arg(&self.binned).arg(&self.bin_ends);
            launch.arg(&bins.count).arg(&bins.shift).arg(&self.tile_entries);
            // SAFETY: as above. A block past the last entry does nothing.
            unsafe { launch.launch(tiles(most_entries, self.tile_entries, sorted.is_some())) }
        };
        let find_starts = |counts: &CudaSlice<u32>, blocks, length: u32| {
            let mut launch = stream.launch_builder(&self.find_starts);
            launch.arg(counts).arg(&self.bin_ends).arg(&length);
            // SAFETY: the arguments are the kernel's, and there are `length` counts for each block.
            unsafe { launch.launch(grid(blocks, THREADS)) }
        };
        over_digits(&self.count_bins, None)?;
        find_starts(&self.bin_ends, 1, bins.count)?;
        over_digits(&self.fill_bins, Some(&self.binned))?;
        over_entries(&self.count_buckets, None)?;
        find_starts(&self.ends, bins.count, 1 << bins.shift)?;
        over_entries(&self.fill_buckets, Some(&self.sorted))?;
        Ok(Sorted { layout, most_entries, entries: &self.sorted, ends: &self.ends })
    }

    /// Queues the listing of those of `bases` whose bit is set in `chosen`, as one bucket.
    pub fn list(
        &mut self,
        bases: &Bases,
        chosen: &CudaSlice<u32>,
    ) -> Result<Sorted<'_>, CudaError> {
        let (words, most_entries) = (bases.absent.len(), bases.plan.size);
        assert!(chosen.len() >= words, "every point has a bit");
        assert!(most_entries <= self.sorted.len(), "a sorter is made for its bases");
        self.gpu.stream.memset_zeros(&mut self.ends.slice_mut(..1))?;
        let size = most_entries as u32;
        let mut launch = self.gpu.stream.launch_builder(&self.list_chosen);
        launch.arg(&mut self.sorted).arg(&mut self.ends).arg(chosen).arg(&bases.absent).arg(&size);
        // SAFETY: the arguments are the kernel's, and their lengths were checked.
        unsafe { launch.launch(grid((words as u32).div_ceil(THREADS), THREADS)) }?;
        let layout = Layout::ONE_BUCKET;
        Ok(Sorted { layout, most_entries, entries: &self.sorted, ends: &self.ends })
    }
}
