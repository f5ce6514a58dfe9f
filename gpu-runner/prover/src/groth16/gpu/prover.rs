//! One proof at a time on one device, whole or stage by stage.

use cudarc::driver::{CudaEvent, CudaSlice};
use rayon::prelude::*;
use ridgeline_cuda::{CudaError, Gpu, Pinned};

use super::{GpuKey, Ones};
use crate::field::Scalar;
use crate::groth16::{Blinding, Proof, Query};
use crate::msm::{Bases, BitSums, Buckets, Sorter};
use crate::ntt::Order;

/// The queries that are weighed with the witness. Those of a row have their points at infinity in
/// the same places, so the first one's entries serve them all.
const TAILS: [&[Query]; 3] = [&[Query::L], &[Query::A], BOTH_B];
const BOTH_B: &[Query] = &[Query::B2, Query::B1];

/// The share of a witness that is uploaded first. Adding its digits takes about as long as the copy
/// of the rest over PCIe 5.
const EARLY_SHARE: usize = 4;

/// Is told the name of each phase of a proof before its work is queued. A phase lasts until the next.
pub type OnPhase<'a> = &'a mut dyn FnMut(&'static str);

/// A stream, with the buffers for one MSM at a time.
#[derive(Debug)]
struct MsmStream {
    gpu: Gpu,
    sorter: Sorter,
    buckets: Buckets,
}

impl MsmStream {
    fn new(gpu: Gpu, all: &[&Bases]) -> Result<Self, CudaError> {
        Ok(Self { sorter: Sorter::new(&gpu, all)?, buckets: Buckets::new(&gpu, all)?, gpu })
    }

    /// Queues the MSMs of `queries`, which share their scalars and their sort.
    fn queue(
        &mut self,
        key: &GpuKey,
        queries: &[Query],
        (scalars, taken): (&CudaSlice<Scalar>, Option<&CudaSlice<u32>>),
        sums: &mut [BitSums],
        on_phase: OnPhase,
    ) -> Result<(), CudaError> {
        on_phase(msm_phase(queries[0]));
        let sorted = self.sorter.sort(key.bases(queries[0]), scalars, 0..scalars.len(), taken)?;
        for query in queries {
            if *query != queries[0] {
                on_phase(msm_phase(*query));
            }
            self.buckets.sum(key.bases(*query), &sorted, &mut sums[*query as usize])?;
        }
        Ok(())
    }
}

fn msm_phase(query: Query) -> &'static str {
    match query {
        Query::A => "A MSM",
        Query::B1 => "B MSM (G1)",
        Query::B2 => "B MSM (G2)",
        Query::H => "H MSM",
        Query::L => "L MSM",
    }
}

/// The buffers of one worker. No proof allocates device memory.
///
/// [`prove`](Self::prove) makes a whole proof. A pipeline calls the stages instead:
///
/// 1. [`upload_witness`](Self::upload_witness), and either
///    [`upload_evaluations`](Self::upload_evaluations) or [`evaluate_rows`](Self::evaluate_rows);
/// 2. [`quotient`](Self::quotient), then [`h_msm`](Self::h_msm), which need no witness;
/// 3. [`add_ones`](Self::add_ones) if it likes, then [`tail_msms`](Self::tail_msms);
/// 4. [`finish`](Self::finish).
///
/// Uploads and `finish` wait for the stream. The other stages only queue kernels on it.
#[derive(Debug)]
pub struct GpuProver<'a> {
    gpu: Gpu,
    key: &'a GpuKey,
    witness: CudaSlice<Scalar>,
    /// `a`, `b` and `c`. The first ends as the scalars of the `h` query.
    evaluations: [CudaSlice<Scalar>; 3],
    piece_sums: CudaSlice<Scalar>,
    order: Order,
    staged_ones: Pinned<u32>,
    ones: CudaSlice<u32>,
    /// Whether this witness's ones have been added apart from its other values.
    ones_are_added: bool,
    main: MsmStream,
    /// Where a whole proof runs MSMs beside the main stream's, and what that waits for.
    side: Option<(MsmStream, CudaEvent)>,
    /// Each in the order of [`Query::ALL`].
    sums: Vec<BitSums>,
    sums_of_ones: Vec<BitSums>,
}

impl<'a> GpuProver<'a> {
    /// A prover on the stream of `gpu`, which is the device that holds `key`.
    pub fn new(gpu: &Gpu, key: &'a GpuKey) -> Result<Self, CudaError> {
        let (all, words) = (Vec::from_iter(&key.bases), key.variables.div_ceil(32));
        let column = || gpu.stream.alloc_zeros(key.size);
        let sums = || all.iter().map(|bases| BitSums::new(gpu, bases)).collect::<Result<_, _>>();
        let side = || -> Result<_, CudaError> {
            let own = Gpu { stream: gpu.context.new_stream()?, ..gpu.clone() };
            Ok((MsmStream::new(own, &all)?, gpu.context.new_event(None)?))
        };
        Ok(Self {
            gpu: gpu.clone(),
            key,
            witness: gpu.stream.alloc_zeros(key.variables)?,
            evaluations: [column()?, column()?, column()?],
            piece_sums: gpu.stream.alloc_zeros(key.rows.pieces().max(1))?,
            order: Order::Natural,
            staged_ones: Pinned::new(gpu, words)?,
            ones: gpu.stream.alloc_zeros(words)?,
            ones_are_added: false,
            main: MsmStream::new(gpu.clone(), &all)?,
            side: key.overlaps.then(side).transpose()?,
            sums: sums()?,
            sums_of_ones: sums()?,
        })
    }

    /// From the witness to its proof, with nothing but the last few additions on the host.
    pub fn prove(&mut self, witness: &[Scalar], blinding: Blinding) -> Result<Proof, CudaError> {
        self.prove_in_phases(witness, blinding, &mut |_| ())
    }

    /// Proves as [`prove`](Self::prove) does, and names the phases as it goes.
    pub fn prove_in_phases(
        &mut self,
        witness: &[Scalar],
        blinding: Blinding,
        on_phase: OnPhase,
    ) -> Result<Proof, CudaError> {
        assert_eq!(witness.len(), self.key.variables, "a witness has a value for each variable");
        self.ones_are_added = false;
        let queued = self.queue_proof(witness, on_phase);
        on_phase("finish");
        let proof = self.finish(blinding);
        // After a failure too, `finish` has waited until nothing reads the witness.
        queued.and(proof)
    }

    fn queue_proof(&mut self, witness: &[Scalar], on_phase: OnPhase) -> Result<(), CudaError> {
        let left = match &mut self.side {
            Some((side, uploaded)) if witness.len() >= EARLY_SHARE => {
                // The sum for `L` starts on the first part, while the second is on its way.
                let (bases, early) = (self.key.bases(Query::L), witness.len() / EARLY_SHARE);
                for (part, adds_on) in [(0..early, false), (early..witness.len(), true)] {
                    on_phase("upload");
                    let mut target = self.witness.slice_mut(part.clone());
                    self.gpu.stream.memcpy_htod(&witness[part.clone()], &mut target)?;
                    uploaded.record(&self.gpu.stream)?;
                    on_phase(msm_phase(Query::L));
                    side.gpu.stream.wait(uploaded)?;
                    let sorted = side.sorter.sort(bases, &self.witness, part, None)?;
                    side.buckets.fill(bases, &sorted, adds_on)?;
                }
                side.buckets.reduce(bases, bases.plan.layout, &mut self.sums[Query::L as usize])?;
                side.queue(self.key, BOTH_B, (&self.witness, None), &mut self.sums, on_phase)?;
                &[&[Query::A][..]][..]
            }
            _ => {
                on_phase("upload");
                self.gpu.stream.memcpy_htod(witness, &mut self.witness)?;
                &TAILS[..]
            }
        };
        on_phase("synthesis");
        self.evaluate_rows()?;
        on_phase("NTTs");
        self.quotient()?;
        on_phase(msm_phase(Query::H));
        self.h_msm()?;
        self.witness_msms(left, on_phase)
    }

    /// Copies a value for each variable to the device, from pageable or pinned memory.
    pub fn upload_witness(&mut self, witness: &[Scalar]) -> Result<(), CudaError> {
        assert_eq!(witness.len(), self.key.variables, "a witness has a value for each variable");
        self.ones_are_added = false;
        self.gpu.stream.memcpy_htod(witness, &mut self.witness)?;
        self.gpu.finish()
    }

    /// Copies `a`, `b` and `c` as the host has synthesised them, from pageable or pinned memory.
    pub fn upload_evaluations(&mut self, evaluations: [&[Scalar]; 3]) -> Result<(), CudaError> {
        assert_eq!(evaluations.map(<[_]>::len), [self.key.size; 3], "each row has three values");
        self.order = Order::Natural;
        for (values, buffer) in evaluations.into_iter().zip(&mut self.evaluations) {
            self.gpu.stream.memcpy_htod(values, buffer)?;
        }
        self.gpu.finish()
    }

    /// Makes `a`, `b` and `c` on the device, from the uploaded witness.
    pub fn evaluate_rows(&mut self) -> Result<(), CudaError> {
        self.order = Order::BitReversed;
        let (stream, pieces) = (&self.gpu.stream, &mut self.piece_sums);
        self.key.rows.evaluate(stream, &self.witness, pieces, &mut self.evaluations)
    }

    /// The six transforms, and `a × b − c`.
    pub fn quotient(&mut self) -> Result<(), CudaError> {
        for values in &mut self.evaluations {
            self.key.to_coefficients.queue_on(&self.gpu.stream, values, self.order)?;
            self.key.to_odd_points.queue_on(&self.gpu.stream, values, Order::BitReversed)?;
        }
        self.key.rows.quotient(&self.gpu.stream, &mut self.evaluations)
    }

    /// The MSM of the quotient.
    pub fn h_msm(&mut self) -> Result<(), CudaError> {
        self.main.queue(
            self.key,
            &[Query::H],
            (&self.evaluations[0], None),
            &mut self.sums,
            &mut |_| (),
        )
    }

    /// Adds the points of the variables that are one, which `tail_msms` then leaves out.
    pub fn add_ones(&mut self, ones: &Ones) -> Result<(), CudaError> {
        assert!(!self.ones_are_added, "a witness's ones are added once, after its upload");
        self.ones_are_added = true;
        self.staged_ones.copy_from_slice(&ones.bits);
        self.gpu.stream.memcpy_htod(&*self.staged_ones, &mut self.ones)?;
        for queries in TAILS {
            let listed = self.main.sorter.list(self.key.bases(queries[0]), &self.ones)?;
            for query in queries.iter().map(|query| *query as usize) {
                self.main.buckets.sum(
                    &self.key.bases[query],
                    &listed,
                    &mut self.sums_of_ones[query],
                )?;
            }
        }
        Ok(())
    }

    /// The four MSMs of the witness.
    pub fn tail_msms(&mut self, on_phase: OnPhase) -> Result<(), CudaError> {
        self.witness_msms(&TAILS, on_phase)
    }

    fn witness_msms(&mut self, all: &[&[Query]], on_phase: OnPhase) -> Result<(), CudaError> {
        let scalars = (&self.witness, self.ones_are_added.then_some(&self.ones));
        all.iter().try_for_each(|queries| {
            self.main.queue(self.key, queries, scalars, &mut self.sums, on_phase)
        })
    }

    /// Waits for what has been queued, and completes the proof on the host.
    pub fn finish(&mut self, blinding: Blinding) -> Result<Proof, CudaError> {
        let blinded = self.key.header.blind(blinding);
        let side = self.side.as_ref().map_or(Ok(()), |(side, _)| side.gpu.finish());
        self.gpu.finish().and(side)?;
        let total = |query: Query| {
            let has_ones = self.ones_are_added && query != Query::H;
            self.sums[query as usize].total(has_ones.then(|| &self.sums_of_ones[query as usize]))
        };
        let totals: Vec<_> = Query::ALL.into_par_iter().map(total).collect();
        Ok(blinded.assemble(&totals.try_into().expect("each query has a sum")))
    }
}
