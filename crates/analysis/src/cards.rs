//! What the makers state about common cards, for recordings that measured nothing themselves.

use ridgeline_model::Arithmetic::{self, Bf16, Fp4, Fp8, Fp16, Fp32, Fp64, Fp64Tensor, Tf32};
use ridgeline_model::{Limit, MemoryLevel, PcieLink, Roof, RoofOrigin};

/// Peak TFLOP/s, without sparsity. On GeForce cards the 16-bit peaks are those that accumulate in
/// FP32, as BF16 must; accumulating in FP16 doubles them. The crate's README lists the sources.
type Peaks = &'static [(Arithmetic, f64)];

#[rustfmt::skip]
mod peaks {
    use super::*;
    pub const HOPPER_SXM: Peaks = &[(Fp64, 34.0), (Fp32, 67.0), (Fp64Tensor, 67.0), (Tf32, 495.0), (Fp16, 989.0), (Bf16, 989.0), (Fp8, 1979.0)];
    pub const HOPPER_NVL: Peaks = &[(Fp64, 30.0), (Fp32, 60.0), (Fp64Tensor, 60.0), (Tf32, 418.0), (Fp16, 836.0), (Bf16, 836.0), (Fp8, 1671.0)];
    pub const HOPPER_PCIE: Peaks = &[(Fp64, 26.0), (Fp32, 51.0), (Fp64Tensor, 51.0), (Tf32, 378.0), (Fp16, 756.0), (Bf16, 756.0), (Fp8, 1513.0)];
    pub const A100: Peaks = &[(Fp64, 9.7), (Fp32, 19.5), (Fp64Tensor, 19.5), (Tf32, 156.0), (Fp16, 312.0), (Bf16, 312.0)];
    pub const A10: Peaks = &[(Fp32, 31.2), (Tf32, 62.5), (Fp16, 125.0), (Bf16, 125.0)];
    pub const L40S: Peaks = &[(Fp32, 91.6), (Tf32, 183.0), (Fp16, 362.0), (Bf16, 362.0), (Fp8, 733.0)];
    pub const L4: Peaks = &[(Fp32, 30.3), (Tf32, 60.0), (Fp16, 121.0), (Bf16, 121.0), (Fp8, 242.0)];
    pub const V100_SXM: Peaks = &[(Fp64, 7.8), (Fp32, 15.7), (Fp16, 125.0)];
    pub const V100_PCIE: Peaks = &[(Fp64, 7.0), (Fp32, 14.0), (Fp16, 112.0)];
    pub const T4: Peaks = &[(Fp32, 8.1), (Fp16, 65.0)];
    pub const RTX_4090: Peaks = &[(Fp32, 82.6), (Tf32, 82.6), (Fp16, 165.0), (Bf16, 165.0), (Fp8, 330.0)];
    pub const RTX_5090: Peaks = &[(Fp32, 104.8), (Tf32, 104.8), (Fp16, 209.5), (Bf16, 209.5), (Fp8, 419.0), (Fp4, 1676.0)];
    pub const RTX_A6000: Peaks = &[(Fp32, 38.7), (Tf32, 77.4), (Fp16, 155.0), (Bf16, 155.0)];
    pub const L40: Peaks = &[(Fp32, 90.5), (Tf32, 90.5), (Fp16, 181.0), (Bf16, 181.0), (Fp8, 362.0)];
    pub const B200: Peaks = &[(Fp64, 37.5), (Fp32, 75.0), (Tf32, 1100.0), (Fp16, 2250.0), (Bf16, 2250.0), (Fp8, 4500.0), (Fp4, 9000.0)];
    pub const MI300X: Peaks = &[(Fp64, 81.7), (Fp32, 163.4), (Fp64Tensor, 163.4), (Tf32, 653.7), (Fp16, 1307.4), (Bf16, 1307.4), (Fp8, 2614.9)];
    /// One of the card's two dies, each of which is a GPU to a program.
    pub const MI250X: Peaks = &[(Fp64, 23.9), (Fp32, 47.9), (Fp64Tensor, 47.9), (Fp16, 191.5), (Bf16, 191.5)];
    pub const RTX_3090: Peaks = &[(Fp32, 35.6), (Tf32, 35.6), (Fp16, 71.0), (Bf16, 71.0)];
}

/// The words that a card's name has, its memory's GB/s and its peaks. The first match counts.
const DATA_SHEETS: &[(&[&str], f64, Peaks)] = &[
    (&["B200"], 7700.0, peaks::B200),
    (&["GH200"], 4000.0, peaks::HOPPER_SXM),
    (&["H200", "NVL"], 4800.0, peaks::HOPPER_NVL),
    (&["H200"], 4800.0, peaks::HOPPER_SXM),
    (&["H100", "NVL"], 3900.0, peaks::HOPPER_NVL),
    (&["H100", "PCIE"], 2000.0, peaks::HOPPER_PCIE),
    (&["H100"], 3350.0, peaks::HOPPER_SXM),
    (&["A100", "80GB", "PCIE"], 1935.0, peaks::A100),
    (&["A100", "80GB"], 2039.0, peaks::A100),
    (&["A100", "40GB"], 1555.0, peaks::A100),
    (&["A10"], 600.0, peaks::A10),
    (&["L40S"], 864.0, peaks::L40S),
    (&["L40"], 864.0, peaks::L40),
    (&["L4"], 300.0, peaks::L4),
    (&["V100", "PCIE"], 900.0, peaks::V100_PCIE),
    (&["V100"], 900.0, peaks::V100_SXM),
    (&["T4"], 300.0, peaks::T4),
    (&["RTX", "A6000"], 768.0, peaks::RTX_A6000),
    (&["MI300X"], 5300.0, peaks::MI300X),
    (&["MI250X"], 1600.0, peaks::MI250X),
    (&["RTX", "5090"], 1792.0, peaks::RTX_5090),
    (&["RTX", "4090"], 1008.0, peaks::RTX_4090),
    (&["RTX", "3090"], 936.0, peaks::RTX_3090),
];

/// Words that make a card a different one from its namesake in the data sheets.
const VARIANTS: [&str; 5] = ["MIG", "LAPTOP", "TI", "D", "144G"];

/// Cards by the generation of their link. Any other is taken to have generation 4.
const LINKS: [(u32, &[&str]); 2] = [
    (
        5,
        &[
            "H100",
            "H200",
            "H800",
            "H20",
            "GH200",
            "B200",
            "B300",
            "GB200",
            "BLACKWELL",
            "5070",
            "5080",
            "5090",
            "MI300X",
        ],
    ),
    (3, &["V100", "V100S", "GV100", "P100", "GP100", "T4", "1080", "2070", "2080"]),
];

fn has_word(name: &str, word: &str) -> bool {
    name.split([' ', '-', '_']).any(|part| part.eq_ignore_ascii_case(word))
}

/// The stated roofs of the card with this name; none if it is not known.
pub fn data_sheet_roofs(name: &str) -> Vec<Roof> {
    let sheet =
        DATA_SHEETS.iter().find(|(words, ..)| words.iter().all(|word| has_word(name, word)));
    let is_variant = VARIANTS.iter().any(|word| has_word(name, word));
    let Some((_, bandwidth, peaks)) = sheet.filter(|_| !is_variant) else {
        return Vec::new();
    };
    let memory = (Limit::Bandwidth(MemoryLevel::Memory), bandwidth * 1e9);
    let compute = peaks.iter().map(|(arithmetic, peak)| (Limit::Compute(*arithmetic), peak * 1e12));
    let roof = |(limit, rate)| Roof { limit, rate, origin: RoofOrigin::DataSheet };
    std::iter::once(memory).chain(compute).map(roof).collect()
}

/// The link that a card of this name usually has.
pub(crate) fn usual_link(name: &str) -> PcieLink {
    let known = LINKS.iter().find(|(_, cards)| cards.iter().any(|card| has_word(name, card)));
    PcieLink { generation: known.map_or(4, |(generation, _)| *generation), width: 16 }
}

/// The bytes a second that a link signals: near 1 GB/s a lane in generation 3, and twice as many
/// with each generation.
pub(crate) fn signalling_rate(link: PcieLink) -> f64 {
    let lane = 0.985e9 * (f64::from(link.generation.clamp(1, 8)) - 3.0).exp2();
    lane * f64::from(link.width.max(1))
}

/// The bytes a second that large pinned copies usually reach over a link.
pub(crate) fn pinned_rate(link: PcieLink) -> f64 {
    0.75 * signalling_rate(link)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_is_known_by_whole_words_of_its_name() {
        let bandwidth = |name| data_sheet_roofs(name).first().map(|roof| roof.rate);
        assert_eq!(bandwidth("NVIDIA H100 80GB HBM3"), Some(3350e9));
        assert_eq!(bandwidth("NVIDIA H100 PCIe"), Some(2000e9));
        assert_eq!(bandwidth("NVIDIA A100-SXM4-80GB"), Some(2039e9));
        assert_eq!(bandwidth("NVIDIA L40G"), None);
        assert_eq!(bandwidth("NVIDIA GeForce RTX 4090 Laptop GPU"), None);
        assert_eq!(bandwidth("NVIDIA A100-SXM4-40GB MIG 1g.5gb"), None);
    }
}
