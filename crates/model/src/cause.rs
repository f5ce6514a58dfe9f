//! Why a device was idle, or a run slower than it could be.

use serde::{Deserialize, Serialize};

/// The cause of a stall or of a finding. Those in [`Cause::STALLS`] can be either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A copy from or to pageable host memory.
    PageableTransfer,
    /// Any other copy, or a memset.
    Transfer,
    /// The driver moved pages of unified memory on demand.
    PageMigration,
    /// Allocating, pinning or freeing memory.
    Allocation,
    /// A wait for the device that kept the host from running ahead.
    Synchronization,
    /// Launching work takes longer than the work.
    LaunchOverhead,
    /// The launching thread was computing or reading its input, or waited for a thread that was.
    HostWork,
    /// The launching thread waited for a data loader, or ran one.
    DataLoading,
    /// The launching thread waited for Python's global interpreter lock.
    GilContention,
    /// Python's garbage collector ran.
    GarbageCollection,
    /// The launching thread waited for input that no part of the program was making.
    NoWork,
    /// The launching thread waited for a lock.
    LockWait,
    /// The launching thread waited for other threads to arrive.
    BarrierWait,
    /// Compiling or loading kernels.
    Compilation,
    /// The work had been launched and had not started yet.
    Dependency,
    /// The trace cannot tell.
    Unknown,
    /// A phase takes very different times from one occurrence to the next.
    VariablePhase,
    /// The GPU lowered its clocks.
    Throttling,
    /// The PCIe link is narrower or slower than it could be.
    PcieLink,
    /// Another process used the GPU.
    SharedGpu,
    /// The GPU's memory had errors.
    EccErrors,
    /// The driver reported a fault.
    XidError,
    /// Samples fall into several groups.
    Multimodal,
    /// The mean is far above the minimum.
    LongTail,
    /// More busy threads than CPUs to run them.
    CpuAffinity,
    /// Copies slow down as more host threads are busy.
    MemoryContention,
    /// Transfers are bound by encryption.
    ConfidentialComputing,
    /// Some GPUs wait for others.
    LoadImbalance,
    /// The host waits for a GPU that has more to do than it has.
    GpuBound,
    /// Communication that no compute hides.
    ExposedCommunication,
    /// Kernels with too few blocks to fill the device.
    SmallGrid,
    /// Too few resident warps to hide latency.
    LowOccupancy,
    /// A kernel keeps registers in local memory.
    RegisterSpills,
    /// A warp's addresses are spread over more sectors than its data needs.
    UncoalescedAccess,
    /// A warp's accesses to shared memory fall on the same bank.
    BankConflicts,
    /// Products and convolutions that run off the tensor cores.
    SlowPrecision,
    /// A library's kernel for misaligned shapes or for an older architecture.
    FallbackKernel,
    /// Attention as two products with a softmax between them.
    UnfusedAttention,
    /// Memory-bound kernels in a row that one kernel could replace.
    Fusion,
    /// An optimizer that passes over the parameters once for each operation.
    UnfusedOptimizer,
    /// Tensors are reordered around a library's kernels.
    LayoutConversion,
    /// A kernel's last wave leaves most multiprocessors idle.
    WaveQuantization,
    /// A kernel's variants are timed against each other while the program runs.
    Autotuning,
}

impl Cause {
    /// The causes among which time with no kernel running is divided.
    pub const STALLS: [Self; 16] = [
        Self::PageableTransfer,
        Self::Transfer,
        Self::PageMigration,
        Self::Allocation,
        Self::Synchronization,
        Self::LaunchOverhead,
        Self::HostWork,
        Self::DataLoading,
        Self::GilContention,
        Self::GarbageCollection,
        Self::NoWork,
        Self::LockWait,
        Self::BarrierWait,
        Self::Compilation,
        Self::Dependency,
        Self::Unknown,
    ];

    /// The causes that make kernels take longer than they need to.
    pub const OF_KERNELS: [Self; 8] = [
        Self::SlowPrecision,
        Self::FallbackKernel,
        Self::UnfusedAttention,
        Self::Fusion,
        Self::UnfusedOptimizer,
        Self::LayoutConversion,
        Self::WaveQuantization,
        Self::Autotuning,
    ];

    /// The cause's name in JSON and in style sheets.
    pub fn id(self) -> &'static str {
        self.names().0
    }

    /// The cause's name for people.
    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::PageableTransfer => ("pageable_transfer", "Pageable transfer"),
            Self::Transfer => ("transfer", "Transfer"),
            Self::PageMigration => ("page_migration", "Page migration"),
            Self::Allocation => ("allocation", "Allocation"),
            Self::Synchronization => ("synchronization", "Synchronization"),
            Self::LaunchOverhead => ("launch_overhead", "Launch overhead"),
            Self::HostWork => ("host_work", "Host work"),
            Self::DataLoading => ("data_loading", "Data loading"),
            Self::GilContention => ("gil_contention", "GIL contention"),
            Self::GarbageCollection => ("garbage_collection", "Garbage collection"),
            Self::NoWork => ("no_work", "No work"),
            Self::LockWait => ("lock_wait", "Lock wait"),
            Self::BarrierWait => ("barrier_wait", "Barrier wait"),
            Self::Compilation => ("compilation", "Compilation"),
            Self::Dependency => ("dependency", "Dependency"),
            Self::Unknown => ("unknown", "Unknown"),
            Self::VariablePhase => ("variable_phase", "Variable phase"),
            Self::Throttling => ("throttling", "Throttling"),
            Self::PcieLink => ("pcie_link", "Narrowed PCIe link"),
            Self::SharedGpu => ("shared_gpu", "Shared GPU"),
            Self::EccErrors => ("ecc_errors", "ECC errors"),
            Self::XidError => ("xid_error", "Xid error"),
            Self::Multimodal => ("multimodal", "Several modes"),
            Self::LongTail => ("long_tail", "Long tail"),
            Self::CpuAffinity => ("cpu_affinity", "Too few CPUs"),
            Self::MemoryContention => ("memory_contention", "Host memory contention"),
            Self::ConfidentialComputing => ("confidential_computing", "Confidential computing"),
            Self::LoadImbalance => ("load_imbalance", "Uneven load"),
            Self::GpuBound => ("gpu_bound", "Waiting for the GPU"),
            Self::ExposedCommunication => ("exposed_communication", "Exposed communication"),
            Self::SmallGrid => ("small_grid", "Small grids"),
            Self::LowOccupancy => ("low_occupancy", "Low occupancy"),
            Self::RegisterSpills => ("register_spills", "Register spills"),
            Self::UncoalescedAccess => ("uncoalesced_access", "Uncoalesced access"),
            Self::BankConflicts => ("bank_conflicts", "Bank conflicts"),
            Self::SlowPrecision => ("slow_precision", "Slow precision"),
            Self::FallbackKernel => ("fallback_kernel", "Fallback kernels"),
            Self::UnfusedAttention => ("unfused_attention", "Unfused attention"),
            Self::Fusion => ("fusion", "Unfused elementwise kernels"),
            Self::UnfusedOptimizer => ("unfused_optimizer", "Unfused optimizer"),
            Self::LayoutConversion => ("layout_conversion", "Layout conversions"),
            Self::WaveQuantization => ("wave_quantization", "Wave quantization"),
            Self::Autotuning => ("autotuning", "Autotuning"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_has_the_same_id_in_json_and_in_style_sheets() {
        for cause in Cause::STALLS.into_iter().chain(Cause::OF_KERNELS) {
            assert_eq!(serde_json::to_value(cause).unwrap(), cause.id());
        }
    }
}
