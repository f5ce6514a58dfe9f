//! `groth16`: one whole proof, from the witness in host memory to the proof's bytes.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, bail};
use ridgeline_cuda::{Gpu, Pinned};
use ridgeline_model::{Metric, Unit, Value, Work};
use ridgeline_prover::field::Scalar;
use ridgeline_prover::groth16::gpu::{self, GpuKey, GpuProver, KeyPlan, Provers};
use ridgeline_prover::groth16::{ArkworksProver, Blinding, Origin, Proof, Query};
use ridgeline_prover::msm::Tuning;

use super::{Workload, circuits, msm};
use crate::measure::{Case, Operation, Options, Pass, Skip, WRONG_RESULT, spans};
use crate::proving::{Proofs, Statement};
use crate::workloads::RULED_OUT;

pub(super) const WORKLOAD: Workload =
    Workload { name: "groth16", programs: gpu::programs, opens_gpu: true, run };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Prover {
    Gpu,
    Arkworks,
}

const PROVERS: [(&str, Prover); 2] = [("gpu", Prover::Gpu), ("arkworks", Prover::Arkworks)];
/// Whether the witness is pinned.
const MEMORIES: [(&str, bool); 2] = [("pageable", false), ("pinned", true)];

fn run(case: &mut Case) -> Result<()> {
    let prover = case.choice("prover", &PROVERS)?;
    // Host work would only be a long gap in a GPU's timeline.
    if prover == Prover::Arkworks && case.gpu.is_some() && case.pass == Pass::Tracing {
        return Ok(());
    }
    let tuning = msm::tuning(case)?;
    match (prover, case.gpu) {
        (Prover::Gpu, Some(gpu)) => on_gpu(case, gpu, tuning),
        (Prover::Gpu, None) => bail!(RULED_OUT),
        (Prover::Arkworks, _) => {
            let statement = statement(case)?;
            let prover = ArkworksProver::new(&statement.key);
            measure(case, &statement, Vec::new(), |witness, blinding| {
                Ok(prover.prove(witness, blinding))
            })
        }
    }
}

/// The key is on the device, with its precomputation, before any proof is timed.
fn on_gpu(case: &mut Case, gpu: &Gpu, tuning: Tuning) -> Result<()> {
    let statement = statement(case)?;
    let plan = KeyPlan::new(&statement.key.system, tuning, Provers::Whole, gpu.free_bytes()?)
        .map_err(|error| Skip(error.to_string()))?;
    case.ensure_device_memory(plan.device_bytes())?;
    let key = GpuKey::new(gpu, &statement.key, &plan)?;
    let mut prover = GpuProver::new(gpu, &key)?;
    let mut pinned = None;
    if case.choice("memory", &MEMORIES)? {
        pinned
            .insert(Pinned::new(gpu, statement.witness.len())?)
            .copy_from_slice(&statement.witness);
    }
    let metric = |name: &str, value, unit| Metric { name: name.to_owned(), value, unit };
    let table_bytes: u64 = Query::ALL.map(|query| plan.msm(query).table_bytes()).iter().sum();
    let metrics = vec![
        metric(Metric::TABLES, plan.msm(Query::H).tables().into(), Unit::Count),
        metric(Metric::TABLE_MEMORY, table_bytes as f64, Unit::Bytes),
    ];
    measure(case, &statement, metrics, |pageable, blinding| {
        let witness = pinned.as_deref().unwrap_or(pageable);
        Ok(prover.prove_in_phases(witness, blinding, &mut spans::phases())?)
    })
}

/// The attached files, or else the built-in circuit.
fn statement(case: &Case) -> Result<Statement> {
    match (case.param("zkey", Value::as_list)?, case.param("witness", Value::as_list)?) {
        ([], []) => {
            let circuit = circuits::chosen(case)?;
            let key = circuits::key(case, circuit, 0)?;
            Ok(Statement { key, witness: circuit.witness(case.seed()) })
        }
        ([key], [witness]) => Ok(Statement::read(
            &case.settings.attachments,
            Path::new(key),
            Path::new(witness),
            &|_, _| (),
        )?),
        _ => bail!(RULED_OUT),
    }
}

fn measure(
    case: &mut Case,
    statement: &Statement,
    metrics: Vec<Metric>,
    prove: impl FnMut(&[Scalar], Blinding) -> Result<Proof>,
) -> Result<()> {
    let mut proving = Proving { statement, prove, proofs: Proofs::new(&statement.key) };
    case.measure_with(&mut proving, Options::ON_HOST)?;
    case.add_metrics(metrics);
    // The traced pass verifies nothing by itself.
    proving.verify().map_err(|error| error.context(WRONG_RESULT))?;
    let (system, origin) = (&statement.key.system, statement.key.header.origin);
    for timed in case.output.measurements.iter_mut().filter(|_| origin == Origin::File) {
        timed.params.shift_remove("circuit");
        timed.params["curve"] = circuits::curve_word(system.curve).into();
        timed.params["log_size"] = i64::from(system.log_size).into();
    }
    Ok(())
}

struct Proving<'a, Prove> {
    statement: &'a Statement,
    prove: Prove,
    proofs: Proofs,
}

impl<Prove: FnMut(&[Scalar], Blinding) -> Result<Proof>> Operation for Proving<'_, Prove> {
    fn work(&self) -> Work {
        Work::default()
    }

    fn run(&mut self) -> Result<()> {
        let proof = (self.prove)(&self.statement.witness, Blinding::from_os()?)?;
        black_box(proof.to_bytes());
        self.proofs.push(proof, self.statement.signals().to_vec());
        Ok(())
    }

    /// No two proofs are alike, so each one that was timed is checked, and none is made again.
    fn verify(&mut self) -> Result<()> {
        self.proofs.verify()
    }
}
