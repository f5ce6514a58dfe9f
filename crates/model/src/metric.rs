//! Figures beside a timing: the ids that they are stored under, and the labels that are shown.

use serde::{Deserialize, Serialize};

use crate::{Arithmetic, Unit};

/// A figure beside a timing, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Metric {
    /// NVIDIA's metric name, an id of Ridgeline's, or the name that a user's own counter has.
    pub name: String,
    /// The finite value, unscaled.
    pub value: f64,
    /// The unit of the value.
    pub unit: Unit,
}

/// A figure beside a timing, as a report gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricReport {
    /// NVIDIA's metric name, an id of Ridgeline's, or the name that a user's own counter has.
    pub id: String,
    /// The figure in words, as reports have always given it. Pages may word it otherwise.
    pub name: String,
    /// The finite value, unscaled.
    pub value: f64,
    /// The unit of the value.
    pub unit: Unit,
}

/// Declares each id as a constant of [`Metric`], with its label.
macro_rules! metrics {
    ($($constant:ident = $id:literal, $label:literal;)*) => {
        impl Metric {
            $(#[doc = $label] pub const $constant: &str = $id;)*
        }
        const LABELS: &[(&str, &str)] = &[$(($id, $label)),*];
    };
}

metrics! {
    // Nsight Compute's counters.
    DURATION = "gpu__time_duration.sum", "Duration";
    DRAM_BYTES = "dram__bytes.sum", "DRAM bytes";
    MEMORY_BANDWIDTH = "dram__bytes.sum.per_second", "Memory bandwidth";
    SM_THROUGHPUT = "sm__throughput.avg.pct_of_peak_sustained_elapsed", "SM throughput";
    ACHIEVED_OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active", "Achieved occupancy";
    THEORETICAL_OCCUPANCY = "sm__maximum_warps_per_active_cycle_pct", "Theoretical occupancy";
    L1_HIT_RATE = "l1tex__t_sector_hit_rate.pct", "L1 hit rate";
    L2_HIT_RATE = "lts__t_sector_hit_rate.pct", "L2 hit rate";
    REGISTERS = "launch__registers_per_thread", "Registers";
    WAVES = "launch__waves_per_multiprocessor", "Waves";
    BANK_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "Bank conflicts";
    SHARED_WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "Shared memory wavefronts";
    LOAD_SECTORS = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio", "Sectors per request, loads";
    STORE_SECTORS = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio", "Sectors per request, stores";
    LOAD_SECTOR_USE = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio", "Bytes per sector, loads";
    STORE_SECTOR_USE = "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio", "Bytes per sector, stores";
    TENSOR_INSTRUCTIONS = "sm__inst_executed_pipe_tensor.sum", "Tensor instructions";

    // What several of its counters give, which differ between GPUs and versions.
    MEMORY_UTILIZATION = "memory.utilization", "Share of peak bandwidth";
    TENSOR_PIPE = "pipe.tensor", "Tensor pipe utilization";
    FMA_PIPE = "pipe.fma", "FMA pipe utilization";
    FP64_PIPE = "pipe.fp64", "FP64 pipe utilization";
    ALU_PIPE = "pipe.alu", "ALU pipe utilization";
    ARITHMETIC_RATE = "operations.per_second", "Arithmetic rate";
    HALF_OPERATIONS = "operations.half", "FP16 operations";
    FP32_OPERATIONS = "operations.fp32", "FP32 operations";
    FP64_OPERATIONS = "operations.fp64", "FP64 operations";
    FP64_TENSOR_OPERATIONS = "operations.fp64_tensor", "FP64 tensor operations";
    TF32_OPERATIONS = "operations.tf32", "TF32 tensor operations";
    FP16_OPERATIONS = "operations.fp16", "FP16 tensor operations";
    BF16_OPERATIONS = "operations.bf16", "BF16 tensor operations";
    FP8_OPERATIONS = "operations.fp8", "FP8 tensor operations";

    // The conditions of a run.
    SM_CLOCK = "clock.sm", "SM clock";
    POWER = "power.mean", "Mean power";
    POWER_WINDOW = "power.window", "Power window";
    LOAD_BALANCE = "workers.balance", "Load balance";

    // Workloads.
    ERROR = "result.error", "Error";
    CALL_TIME = "time.call", "Host call";
    RELATIVE_ERROR = "result.error_percent", "Relative error";
    SHARE_OF_CUBLASLT = "share.cublaslt", "Share of cuBLASLt";
    SHARE_OF_COPY = "share.copy", "Share of a copy";
    MULTIPLY_BOUND = "modmul.bound", "Bound from the integer multiply rate";
    WINDOW_BITS = "msm.window_bits", "Window bits";
    AFFINE_LEVELS = "msm.affine_levels", "Affine levels";
    SCALAR_PARTS = "msm.scalar_parts", "Parts of a scalar";
    TABLES = "msm.tables", "Tables";
    TABLE_MEMORY = "msm.table_bytes", "Table memory";
    TABLE_TIME = "msm.table_time", "Table set-up";
    PROOF_SIZE = "fri.proof_bytes", "Proof size";
    VECTOR_LANES = "cpu.vector_lanes", "Vector lanes";
    THREAD_TIME = "cpu.thread_time", "CPU time of the busiest thread";
    PROOF_RATE = "pipeline.proofs_per_second", "Proofs per second";
    MEDIAN_LATENCY = "pipeline.latency_median", "Median latency";
    LONGEST_LATENCY = "pipeline.latency_max", "Longest latency";
    KERNEL_SHARE = "pipeline.kernel_share", "Time in kernels";
    POOL_REUSE = "pipeline.pool_reuse", "Pool reuse";
    PROOF_ENERGY = "pipeline.energy_per_proof", "Energy per proof";
    DEVICES = "pipeline.devices", "Devices";

    // Other tools' summaries.
    INSTANCES = "time.instances", "Instances";
    SAMPLES = "time.samples", "Samples";
    TOTAL_TIME = "time.total", "Total time";
    MEAN_TIME = "time.mean", "Mean";
    MIN_TIME = "time.min", "Minimum";
    MAX_TIME = "time.max", "Maximum";
    NOISE = "time.noise", "Noise";
    BATCH_TIME = "time.batch", "Batch time";
    CPU_TIME = "time.cpu", "CPU time";
    USER_TIME = "time.user", "User time";
    SYSTEM_TIME = "time.system", "System time";
    ITEM_RATE = "items.per_second", "Items a second";
    ALLOCATIONS = "allocations.count", "Allocations";
    ALLOCATED_BYTES = "allocations.bytes", "Memory allocated";
    BUS_BANDWIDTH = "bandwidth.bus", "Bus bandwidth";
    ALGORITHM_BANDWIDTH = "bandwidth.algorithm", "Algorithm bandwidth";
    SUMMED_BANDWIDTH = "bandwidth.sum", "Sum over all pairs";

    // Molecular dynamics.
    SIMULATION_RATE = "md.ns_per_day", "Simulated ns/day";
    STEP_TIME = "md.step_time", "Time per MD step";
    SHARE_OF_RUN = "md.share", "Share of the run";
    LOAD_IMBALANCE = "md.load_imbalance", "Load imbalance of domains";
    DOMAIN_WAIT = "md.domain_wait", "Waiting for other domains";
    PME_LOAD = "md.pme_load", "PME mesh/force load";
    PME_WAIT = "md.pme_wait", "Waiting between PP and PME";
}

/// The names in reports, and in recordings from before the ids, that are not the labels.
const RELEASED_NAMES: [(&str, &str); 5] = [
    (Metric::SM_THROUGHPUT, "Share of peak compute"),
    (Metric::LOAD_SECTORS, "Sectors for each load"),
    (Metric::STORE_SECTORS, "Sectors for each store"),
    (Metric::LOAD_SECTOR_USE, "Bytes used of a loaded sector"),
    (Metric::STORE_SECTOR_USE, "Bytes used of a stored sector"),
];

impl Metric {
    /// The 32-byte sectors that a warp's load, and its store, touches.
    pub const SECTORS: [&str; 2] = [Self::LOAD_SECTORS, Self::STORE_SECTORS];
    /// The bytes that the threads asked for, of each of those sectors.
    pub const SECTOR_USE: [&str; 2] = [Self::LOAD_SECTOR_USE, Self::STORE_SECTOR_USE];
    /// The metrics that a table of cases shows beside the rate, where some case has them.
    pub const IN_TABLES: [&str; 4] =
        [Self::CALL_TIME, Self::SHARE_OF_CUBLASLT, Self::SHARE_OF_COPY, Self::ERROR];

    /// A figure under its id.
    pub fn new(id: &str, value: f64, unit: Unit) -> Self {
        Self { name: id.to_owned(), value, unit }
    }

    /// The id of a kernel's FLOPs of one kind. Half precision outside the tensor cores has no kind.
    pub fn operations(kind: Option<Arithmetic>) -> &'static str {
        match kind {
            Some(Arithmetic::Fp32) => Self::FP32_OPERATIONS,
            Some(Arithmetic::Fp64) => Self::FP64_OPERATIONS,
            Some(Arithmetic::Fp64Tensor) => Self::FP64_TENSOR_OPERATIONS,
            Some(Arithmetic::Tf32) => Self::TF32_OPERATIONS,
            Some(Arithmetic::Fp16) => Self::FP16_OPERATIONS,
            Some(Arithmetic::Bf16) => Self::BF16_OPERATIONS,
            Some(Arithmetic::Fp8) => Self::FP8_OPERATIONS,
            _ => Self::HALF_OPERATIONS,
        }
    }

    /// What pages and terminals call the figure with this id. A user's own counter keeps its name.
    pub fn label(id: &str) -> &str {
        LABELS.iter().find(|(known, _)| *known == id).map_or(id, |(_, label)| label)
    }

    /// Whether the name is one of the ids here, and so not a user's own.
    pub fn has_label(&self) -> bool {
        Self::label(&self.name) != self.name
    }

    /// Gives a figure that an earlier release stored under its words the id that it has now.
    pub fn adopt_id(&mut self) {
        if let Some((id, _)) = names().find(|(_, name)| *name == self.name) {
            self.name = (*id).to_owned();
        }
    }
}

impl From<&Metric> for MetricReport {
    fn from(Metric { name: id, value, unit }: &Metric) -> Self {
        let name = names().find(|(known, _)| known == id).map_or(id.as_str(), |(_, name)| name);
        Self { id: id.clone(), name: name.to_owned(), value: *value, unit: *unit }
    }
}

/// Each id with its name in reports. The first entry of an id counts.
fn names() -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    RELEASED_NAMES.iter().chain(LABELS)
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;

    #[test]
    fn ids_are_no_sentences_and_no_id_or_label_is_used_twice() {
        assert!(LABELS.iter().all(|(id, _)| !id.contains(' ') && *id == id.to_lowercase()));
        let distinct: FxHashSet<&str> =
            LABELS.iter().flat_map(|(id, label)| [*id, *label]).collect();
        assert_eq!(distinct.len(), 2 * LABELS.len());
    }

    #[test]
    fn a_released_name_leads_to_its_id_and_stays_in_reports() {
        let mut metric = Metric::new("Share of peak compute", 9.0, Unit::Percent);
        metric.adopt_id();
        let MetricReport { id, name, .. } = (&metric).into();
        assert_eq!((&*id, &*name), (Metric::SM_THROUGHPUT, "Share of peak compute"));
        assert_eq!([Metric::label(&id), Metric::label("my_count")], ["SM throughput", "my_count"]);
    }
}
