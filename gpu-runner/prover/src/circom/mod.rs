//! The files of circom and snarkjs: circuits, keys, witnesses and proofs.
//!
//! A witness is a secret, so no error quotes a value of one.

mod coefficients;
mod json;
mod r1cs;
mod roots;
mod sections;
mod write;
mod wtns;
mod zkey;

pub use json::{proof_json, signals_json};
pub use r1cs::read_circuit;
pub use sections::ReadAt;
pub use write::{write_key, write_witness};
pub use wtns::read_witness;
pub use zkey::read_key;

use crate::Curve;

/// Why a `.zkey`, a `.wtns` or an `.r1cs` cannot be used. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The file is of another kind.
    #[error("it is not a .{0} file")]
    NotA(&'static str),
    /// The file ends too early.
    #[error("it is cut short: it has {length} bytes, and needs at least {needed}")]
    Cut {
        /// The file's length.
        length: u64,
        /// Where the part that was being read ends.
        needed: u64,
    },
    /// The file contradicts itself or its format.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The file may be right, but is not for this prover.
    #[error("{0}")]
    Unsupported(String),
    /// The witness is over another field than the key.
    #[error("the witness is for {}, and the key for {}", .witness.title(), .key.title())]
    OtherCurve {
        /// The witness's curve.
        witness: Curve,
        /// The key's.
        key: Curve,
    },
    /// The witness is of another circuit than the key.
    #[error(
        "the witness has {witness} values, and the key's circuit has {key} variables: \
         make both from one build of the circuit"
    )]
    OtherLength {
        /// The witness's length.
        witness: usize,
        /// The length that the key asks for.
        key: usize,
    },
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

fn unknown_curve() -> FileError {
    FileError::Unsupported("its curve is neither BN254 (circom's bn128) nor BLS12-381".to_owned())
}
