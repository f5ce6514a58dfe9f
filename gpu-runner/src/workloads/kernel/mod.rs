//! `kernel`: a user's own CUDA kernel. [`ridgeline_config::kernel`] works out its expressions.

mod buffers;
mod compile;
mod limits;
mod signature;
mod values;

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::driver::{CudaFunction, LaunchConfig};
use ridgeline_config::kernel::{Launch, NAME, Shape};
use ridgeline_model::{Metric, Unit, Value, Work};

use self::buffers::Arguments;
pub(super) use self::compile::sources;
use super::{ARITHMETICS, Workload};
use crate::measure::{Case, Operation, Options, Pass};

pub(super) const WORKLOAD: Workload =
    Workload { name: NAME, programs: Vec::new, opens_gpu: true, run };

fn run(case: &mut Case) -> Result<()> {
    let gpu = case.gpu.context("a kernel needs a GPU")?;
    let launch = Launch::of(case.params, gpu.info.sm_count).map_err(|it| anyhow!(it.message))?;
    let name = case.param("kernel", Value::as_text)?.trim();
    let reference =
        Some(case.param("reference", Value::as_text)?.trim()).filter(|it| !it.is_empty());
    let names: Vec<&str> = [name].into_iter().chain(reference).collect();

    let mut program = compile::program(case.params, &case.settings.attachments, &launch.defines)?;
    if case.pass == Pass::Counting {
        program.options.push("--generate-line-info".to_owned());
    }
    let cubin = compile::compile(&mut program, gpu.info.capability, &names, &launch.arguments)?;
    if case.pass == Pass::Timing(0) {
        cubin.log.lines().filter(|line| line.contains("warning")).for_each(|it| eprintln!("{it}"));
    }
    let module = gpu.load(&program)?;
    let prepare = |name: &str, shape: Shape| {
        let kernel = module.load_function(cubin.symbol(name).unwrap_or(name));
        let kernel = kernel.with_context(|| format!("`{name}` is not a `__global__` function"))?;
        let shape = limits::fit(gpu, name, &kernel, shape)?;
        anyhow::Ok((kernel, shape))
    };
    let arithmetic = case.choice("arithmetic", &ARITHMETICS)?;
    let mut kernel = OwnKernel {
        name,
        kernel: prepare(name, launch.shape)?,
        reference: reference
            .map(|it| prepare(it, launch.reference_shape).map(|ready| (it, ready)))
            .transpose()?,
        tolerance: case.param("tolerance", Value::as_number)?,
        work: Work {
            operations: launch.flops,
            arithmetic: launch.flops.map(|_| arithmetic),
            bytes: launch.bytes,
            ..Work::default()
        },
        arguments: Arguments::new(case, gpu, &launch.arguments)?,
        error: None,
    };
    let options = Options { has_reference: reference.is_some(), ..Options::ON_DEVICE };
    case.measure_with(&mut kernel, options)?;
    let metric = |value| Metric { name: Metric::ERROR.to_owned(), value, unit: Unit::Ratio };
    case.add_metrics(kernel.error.map(metric));
    Ok(())
}

type Ready = (CudaFunction, LaunchConfig);

/// Each timed launch finds the buffers as the last one left them.
struct OwnKernel<'a> {
    name: &'a str,
    kernel: Ready,
    reference: Option<(&'a str, Ready)>,
    tolerance: f64,
    work: Work,
    arguments: Arguments<'a>,
    /// The largest distance of a float from the reference's.
    error: Option<f64>,
}

impl Operation for OwnKernel<'_> {
    fn work(&self) -> Work {
        self.work
    }

    fn run(&mut self) -> Result<()> {
        Ok(self.arguments.launch(&self.kernel)?)
    }

    fn verify(&mut self) -> Result<()> {
        self.arguments.reset()?;
        self.run()?;
        let ours = self.arguments.download(self.name)?;
        let Some((name, reference)) = &self.reference else { return Ok(()) };
        self.arguments.reset()?;
        self.arguments.launch(reference)?;
        let theirs = self.arguments.download(name).context("the reference failed")?;

        let all = self.arguments.buffers.iter().zip(ours.iter().zip(&theirs));
        let mut has_output = false;
        for (buffer, (ours, theirs)) in all.filter(|(buffer, _)| buffer.is_compared) {
            let is_output = *theirs != buffer.start;
            has_output |= is_output;
            if is_output || ours != theirs {
                let error = values::compare(buffer.argument, ours, theirs, self.tolerance)?;
                if buffer.argument.element.integers().is_none() {
                    self.error = Some(self.error.unwrap_or(0.0).max(error));
                }
            }
        }
        ensure!(
            has_output,
            "`{name}` changed no buffer, so it checks nothing: give the inputs a fill such as `random`"
        );
        Ok(())
    }
}
